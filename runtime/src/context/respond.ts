/** One model step: assemble its context, make room if need be, and call. */
import { Effect } from 'effect'
import type { ModelStep, Progress, TurnHost, TurnLost } from '../host.ts'
import {
  type CallFailure,
  callModel,
  describeModel,
  type Job,
  type ModelServices,
  type Prepared,
} from '../models/call.ts'
import { ModelError } from '../models/model-error.ts'
import type { ToolSet } from '../tools/toolbox.ts'
import { type Block, type Projection, project } from './blocks.ts'
import { type CompactionFailed, chooseCut, compact, unreadTokens } from './compaction.ts'
import { type Prompt, partsOf, prepare, sightOf, tokensOfBlock } from './prompt.ts'
import { contextSharesOf, sum } from './tokens.ts'
import { type NewContext, newContext } from './turn-context.ts'

/** Of the room for a prompt: where compaction begins, what it leaves alone, and the least that is worth it. */
const FULL = 0.85
const KEPT = 0.25
const WORTHWHILE = 0.1
/** Past this much of the window, a prompt cannot fit however far off the estimate is. Ollama would cut it silently. */
const HOPELESS = 1.4

export function projectionOf(host: TurnHost, { history, withdrawn }: Progress): Projection {
  return project(history, host.turn.owner, new Set(withdrawn))
}

/** Adds what is new to input that the model has not been shown yet. */
const assemble = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
): Effect.fn.Return<{ prompt: Prompt; added?: NewContext }> {
  const { agent } = host.turn
  const frame = {
    instructions: agent.instructions,
    skills: toolSet.instructions,
    tools: toolSet.offered,
    withdrawn: progress.withdrawn,
  }
  const prompt = { ...projectionOf(host, progress), ...frame }
  const input = prompt.blocks.at(-1)
  if (input?.kind !== 'input' || input.context) return { prompt }

  const asked = progress.history.flatMap((event) =>
    event.type === 'message.user' && event.position === input.through ? [event.data.text] : [],
  )
  const recalled = yield* host.recall(asked.join('\n'))
  const added = newContext(
    prompt,
    { ...recalled, now: new Date(), pins: progress.pins },
    contextSharesOf(agent),
  )
  input.context = added.context
  return { prompt, added }
})

/** A provider may refuse reasoning that it signed, say for another account. Without a second try that would be for ever. */
function ask(
  host: TurnHost,
  prompt: Prompt,
  step: number,
  added: NewContext | undefined,
): ReturnType<typeof callModel> {
  let hasReplay = false
  const noteReplay = ({ request }: Prepared): void => {
    hasReplay = request.messages.some(
      (message) => message.role === 'assistant' && message.replay !== undefined,
    )
  }
  const job = (restart?: number): Job => ({
    purpose: 'step',
    step,
    prepare: (model) =>
      Effect.tap(prepare(host, { ...prompt, restart }, model), (prepared) =>
        Effect.sync(() => noteReplay(prepared)),
      ),
  })
  return Effect.catchTag(
    callModel(host, { ...job(), added }),
    'ModelError',
    (error): ReturnType<typeof callModel> => {
      if (error.code !== 'model_rejected' || !hasReplay) return error
      const note = host.diagnose({
        code: error.code,
        detail: `${error.diagnosis} Trying again without earlier reasoning.`,
      })
      return Effect.andThen(note, callModel(host, job(prompt.blocks.at(-1)?.through)))
    },
  )
}

/** `compacted` when a checkpoint was written in place of the step, which is then to be taken afresh. */
export const respond = Effect.fnUntraced(function* (
  host: TurnHost,
  progress: Progress,
  toolSet: ToolSet,
): Effect.fn.Return<ModelStep | 'compacted', CallFailure | CompactionFailed, ModelServices> {
  const { id, agent } = host.turn
  const { prompt, added } = yield* assemble(host, progress, toolSet)
  const sight = sightOf(agent, (yield* describeModel(agent.model)).accepts)
  const tokensOf = (block: Block): number => tokensOfBlock(block, sight)
  const tokens = sum(partsOf(prompt, id, sight).map((part) => part.tokens))
  const room = agent.contextWindow - contextSharesOf(agent).answer

  const keep = (): number => {
    // A model that got only a digest of its results would ask for them again.
    const unread = unreadTokens(prompt.blocks, id, tokensOf)
    const fits = tokens - sum(prompt.blocks.map(tokensOf)) + unread <= room
    return Math.max(room * KEPT, fits ? unread : 0)
  }
  const cut = tokens > room * FULL ? chooseCut(prompt.blocks, id, keep(), tokensOf) : 0
  if (cut > 0 && (tokens > room || sum(prompt.blocks.slice(0, cut).map(tokensOf)) > room * WORTHWHILE)) {
    const compacted = yield* compact(host, prompt, cut, 'full').pipe(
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
  if (tokens > agent.contextWindow * HOPELESS) {
    const diagnosis = `With no history left to compact, the prompt has about ${tokens} tokens and the window ${agent.contextWindow}.`
    return yield* new ModelError({ code: 'context_overflow', diagnosis, retryable: false })
  }

  const step = progress.steps + 1
  const result = yield* Effect.result(ask(host, prompt, step, added))
  if (result._tag === 'Success') return { ...result.success, step }
  const error = result.failure
  const all = chooseCut(prompt.blocks, id, 0, tokensOf)
  if (error._tag !== 'ModelError' || error.code !== 'context_overflow' || all === 0) return yield* error
  yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Compacting the history.` })
  yield* compact(host, prompt, all, 'overflow')
  return 'compacted'
})
