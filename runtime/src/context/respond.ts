/** One model step: assembles the prompt, compacts the history if the prompt is too large, and calls the model. */
import type { ContextReport } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { ModelStep, Progress, TurnHost, TurnLost } from '../host.ts'
import {
  type CallFailure,
  type CallSpec,
  callModel,
  describeModel,
  type ModelServices,
} from '../models/call.ts'
import { ModelError } from '../models/model-error.ts'
import { windowFactorOf } from '../models/token-scale.ts'
import type { ToolSet } from '../tools/toolbox.ts'
import { type Block, project } from './blocks.ts'
import { type CompactionFailed, chooseCut, compact, unreadTokens } from './compaction.ts'
import { capabilitiesOf, type Prompt, partsOf, prepareRequest, tokensOfBlock } from './prompt.ts'
import { contextSharesOf, scaledShares, sum } from './tokens.ts'
import { type NewContext, newContext } from './turn-context.ts'
import { withholdFromPrompt } from './withholding.ts'

/** Compaction begins when a prompt fills this share of the room for it. */
const COMPACT_AT_SHARE = 0.85
/** Compaction leaves the newest blocks as they are, up to this share of the room. */
const KEPT_SHARE = 0.25
/** While the prompt still fits, summarising less than this share of the room is not worth a model call. */
const MIN_COMPACTED_SHARE = 0.1
/** Above this share of the window, a prompt cannot fit even if the estimate is off. Ollama would cut it silently. */
const MAX_WINDOW_SHARE = 1.4

/** Builds the prompt. Input that the model has not seen yet gets its context: the time, pins and recalled items. */
const assemblePrompt = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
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
  if (input?.kind !== 'input' || input.context) return { prompt }

  const inputTexts: string[] = []
  for (const event of history)
    if (event.position === input.through && event.type === 'message.user') inputTexts.push(event.data.text)
  const recalled = yield* host.recall(inputTexts.join('\n'))
  const added = newContext(
    prompt,
    { ...recalled, now: new Date(), timezone: host.turn.timezone, pins: withoutQuotes(progress.pins) },
    scaledShares(contextSharesOf(agent), windowFactorOf(host.turn, progress.history)),
  )
  input.context = added.context
  return { prompt, added }
})

/** For a call that is tried again or goes to a fallback, since a memory may have been forgotten meanwhile. */
const withCurrentWithholding = Effect.fnUntraced(function* (
  host: TurnHost,
  prompt: Prompt,
): Effect.fn.Return<Prompt> {
  const { history, withheld } = yield* host.rereadHistory()
  if (withheld.join() === prompt.withheld.join()) return prompt
  const current = yield* Effect.promise(() => withholdFromPrompt(history, withheld))
  return { ...prompt, ...project(current.history, host.turn.owner), withheld }
})

interface MeasuredPrompt {
  prompt: Prompt
  /** As measured for the agent's own model. A fallback may take other files. */
  parts: ContextReport['parts']
}

/**
 * A provider may reject reasoning that it signed itself, for example under another account. Every later step would fail
 * in the same way, so a rejected request is sent once more, in a new epoch and without earlier reasoning.
 */
function callForStep(
  host: TurnHost,
  { prompt, parts }: MeasuredPrompt,
  { steps, history }: Progress,
  added: NewContext | undefined,
): ReturnType<typeof callModel> {
  let hasReplay = false
  let tries = 0
  const stepCall = (restart?: number): CallSpec => ({
    purpose: 'step',
    step: steps + 1,
    history,
    prepare: Effect.fnUntraced(function* (model) {
      const current = tries++ === 0 ? prompt : yield* withCurrentWithholding(host, prompt)
      const measured = current === prompt && model.reference === host.turn.agent.model ? parts : undefined
      const prepared = yield* prepareRequest(
        host,
        restart === undefined ? current : { ...current, restart },
        model,
        measured,
      )
      hasReplay = prepared.request.messages.some(
        (message) => message.role === 'assistant' && message.replay !== undefined,
      )
      return prepared
    }),
  })
  return Effect.catchTag(
    callModel(host, { ...stepCall(), added }),
    'ModelError',
    (error): ReturnType<typeof callModel> => {
      if (error.code !== 'model_rejected' || !hasReplay) return error
      const note = host.diagnose({
        code: error.code,
        detail: `${error.diagnosis} Trying again without earlier reasoning.`,
      })
      return Effect.andThen(note, callModel(host, stepCall(prompt.blocks.at(-1)?.through)))
    },
  )
}

/** Returns `compacted` if a checkpoint was written instead. The caller then starts the step again. */
export const respond = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
): Effect.fn.Return<ModelStep | 'compacted', CallFailure | CompactionFailed, ModelServices> {
  const { id, agent } = host.turn
  const { prompt, added } = yield* assemblePrompt(host, progress, toolSet)
  const capabilities = capabilitiesOf(agent, (yield* describeModel(agent.model)).accepts)
  const tokensOf = (block: Block): number => tokensOfBlock(block, capabilities)
  const parts = partsOf(prompt, id, capabilities)
  const tokens = sum(parts.map((part) => part.tokens))
  const factor = windowFactorOf(host.turn, progress.history)
  const room = (agent.contextWindow - contextSharesOf(agent).answer) / factor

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
    const compacted = yield* compact(host, progress, cut, 'full').pipe(
      Effect.as(true),
      Effect.catchTag(
        'CompactionFailed',
        (failure): Effect.Effect<boolean, CompactionFailed | TurnLost> =>
          tokens > room
            ? failure
            : Effect.as(host.diagnose({ code: 'compaction_failed', detail: failure.diagnosis }), false),
      ),
    )
    if (compacted) return 'compacted'
  }
  if (tokens * factor > agent.contextWindow * MAX_WINDOW_SHARE) {
    const diagnosis = `With no history left to compact, the prompt has about ${Math.ceil(tokens * factor)} tokens and the window ${agent.contextWindow}.`
    return yield* new ModelError({ code: 'context_overflow', diagnosis, retryable: false })
  }

  const step = progress.steps + 1
  const result = yield* Effect.result(callForStep(host, { prompt, parts }, progress, added))
  if (result._tag === 'Success') return { ...result.success, step }
  const error = result.failure
  const widestCut = chooseCut(prompt.blocks, id, 0, tokensOf)
  if (error._tag !== 'ModelError' || error.code !== 'context_overflow' || widestCut === 0) return yield* error
  yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Compacting the history.` })
  yield* compact(host, progress, widestCut, 'overflow')
  return 'compacted'
})
