/** One model step: assembles the prompt, compacts the history if the prompt is too large, and calls the model. */
import { Effect } from 'effect'
import type { ModelStep, Progress, TurnHost, TurnLost } from '../host.ts'
import type { CallFailure, ModelServices } from '../models/call.ts'
import { describeModel } from '../models/description.ts'
import { ModelError } from '../models/model-error.ts'
import { Models } from '../models/models.ts'
import { windowFactorOf } from '../models/token-scale.ts'
import type { ToolSet } from '../tools/toolbox.ts'
import { type Block, project } from './blocks.ts'
import { type CompactionFailed, chooseCut, compact, KEPT_SHARE, unreadTokens } from './compaction.ts'
import { capabilitiesOf, fitClientHistory, type Prompt, partsOf, tokensOfBlock } from './prompt.ts'
import { recover } from './recovery.ts'
import { createStepCall, roomOf } from './step-call.ts'
import { type ContextShares, scaledShares, sum } from './tokens.ts'
import { isOverShares, type NewContext, newContext } from './turn-context.ts'
import { withholdFromPrompt } from './withholding.ts'

/** Compaction begins when a prompt fills this share of the room for it. */
const COMPACT_AT_SHARE = 0.85
/** While the prompt still fits, summarising less than this share of the room is not worth a model call. */
const MIN_COMPACTED_SHARE = 0.1
/** Above this share of the window, a prompt cannot fit even if the estimate is off. Ollama would cut it silently. */
const MAX_WINDOW_SHARE = 1.4

/** Builds the prompt. Input that the model has not seen yet gets its context: the time, pins and recalled items. */
const assemblePrompt = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
  shares: ContextShares,
): Effect.fn.Return<{ prompt: Prompt; added?: NewContext }> {
  const { agent, owner } = host.turn
  const { history, withoutQuotes } = yield* Effect.promise(() =>
    withholdFromPrompt(progress.history, progress.withheld),
  )
  const { checkpoint, blocks } = project(history, owner)
  const prompt = {
    checkpoint,
    blocks,
    instructions: agent.instructions,
    skills: toolSet.instructions,
    tools: toolSet.offered,
    withheld: progress.withheld,
  }
  const input = prompt.blocks.at(-1)
  if (input?.kind !== 'input') return { prompt }
  // The window can turn out smaller than it was taken to be when the context was chosen.
  const isReplaced = isOverShares(input.context, shares)
  if (input.context && !isReplaced) return { prompt }
  input.context = undefined

  const inputTexts: string[] = []
  for (const event of history)
    if (event.position === input.through && event.type === 'message.user') inputTexts.push(event.data.text)
  const recalled = yield* host.recall(inputTexts.join('\n'))
  const added = newContext(
    prompt,
    { ...recalled, now: new Date(), timezone: host.turn.timezone, pins: withoutQuotes(progress.pins) },
    scaledShares(shares, windowFactorOf(host.turn, agent.model, progress.history)),
  )
  if (isReplaced) added.context ??= {}
  input.context = added.context
  return { prompt, added }
})

/** Returns `again` if the prompt was made smaller instead, as by a checkpoint. The caller then starts the step anew. */
export const respond = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
): Effect.fn.Return<ModelStep | 'again', CallFailure | CompactionFailed, ModelServices> {
  const { id, agent } = host.turn
  const model = describeModel(yield* Models, host.turn)
  const { prompt: whole, added } = yield* assemblePrompt(host, progress, toolSet, model.shares)
  const prompt = fitClientHistory(whole, model)
  const capabilities = capabilitiesOf(prompt, model)
  const tokensOf = (block: Block): number => tokensOfBlock(block, capabilities)
  const parts = partsOf(prompt, id, capabilities)
  const tokens = sum(parts.map((part) => part.tokens))
  const factor = windowFactorOf(host.turn, agent.model, progress.history)
  const room = roomOf(host, progress, model)

  const tokensToKeep = (): number => {
    // A model that got only a summary of its tool results would call the tools again.
    const unread = unreadTokens(prompt.blocks, id, tokensOf)
    const fits = tokens - sum(prompt.blocks.map(tokensOf)) + unread <= room
    return Math.max(room * KEPT_SHARE, fits ? unread : 0)
  }
  const cut = tokens > room * COMPACT_AT_SHARE ? chooseCut(prompt.blocks, id, tokensToKeep(), tokensOf) : 0
  if (
    cut > 0 &&
    (tokens > room || sum(prompt.blocks.slice(0, cut).map(tokensOf)) > room * MIN_COMPACTED_SHARE)
  ) {
    const compacted = yield* compact(host, progress, { cut, reason: 'full', model }).pipe(
      Effect.as(true),
      Effect.catchTag(
        'CompactionFailed',
        (failure): Effect.Effect<boolean, CompactionFailed | TurnLost> =>
          tokens > room
            ? failure
            : Effect.as(host.diagnose({ code: 'compaction_failed', detail: failure.diagnosis }), false),
      ),
    )
    if (compacted) return 'again'
  }
  // A learned window may have grown since, which only a call can show.
  const window = Math.max(model.window, agent.contextWindow)
  if (tokens * factor > window * MAX_WINDOW_SHARE) {
    const diagnosis = `With no history left to compact, the prompt has about ${Math.ceil(tokens * factor)} tokens and the window ${window}.`
    return yield* new ModelError({ code: 'context_overflow', diagnosis, retryable: false })
  }

  const call = createStepCall(host, progress, { prompt: whole, parts, added })
  return yield* Effect.catchTag(call.send(), 'ModelError', (error) =>
    recover(host, progress, toolSet, call, error),
  )
})
