/** One attempt at a turn. It knows only what the transcript says, so a new turn and a recovered one are the same. */
import { formatDuration, type TurnError } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { buildPrompt, historyQuery, promptBudget } from './context/prompt.ts'
import type { ModelStep, Progress, TurnHost, TurnLost, TurnOutcome } from './host.ts'
import { callModel } from './models/call.ts'
import type { ModelError } from './models/model.ts'
import type { Models } from './models/models.ts'

const failed = (error: TurnError, diagnosis = error.detail): TurnOutcome => ({
  status: 'failed',
  error,
  diagnosis,
})

/** The real window may be smaller than the configured one, so an overflow tries again with half the history. */
const respond = Effect.fnUntraced(function* (
  host: TurnHost,
  { steps, history }: Progress,
): Effect.fn.Return<ModelStep, ModelError | TurnLost, Models> {
  let prompt = buildPrompt(host.turn, history, promptBudget(host.turn.agent))
  while (true) {
    const result = yield* Effect.result(callModel(host, prompt.messages, steps + 1))
    if (result._tag === 'Success') return result.success
    const error = result.failure
    if (error._tag === 'TurnLost' || error.code !== 'context_overflow' || prompt.earlierTurns === 0) {
      return yield* error
    }
    yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Trying again with less history.` })
    prompt = buildPrompt(host.turn, history, prompt.tokens / 2)
  }
})

const takeSteps = Effect.fnUntraced(function* (
  host: TurnHost,
): Effect.fn.Return<TurnOutcome, ModelError | TurnLost, Models> {
  const { agent } = host.turn
  while (true) {
    const progress = yield* host.takeInput(historyQuery(agent))
    if (progress.steps >= agent.maxSteps) {
      return failed({
        code: 'step_limit',
        detail: `The agent gave no answer within ${agent.maxSteps} steps.`,
      })
    }
    const response = yield* respond(host, progress)
    if (response.toolCalls.length === 0) return { status: 'completed', response }
    yield* host.commitStep(response)
  }
})

export function runTurn(host: TurnHost): Effect.Effect<TurnOutcome, TurnLost, Models> {
  const { turnTimeout } = host.turn.agent
  const late = `The agent did not finish within ${formatDuration(turnTimeout)}.`
  return takeSteps(host).pipe(
    Effect.catchTag('ModelError', (error) => Effect.succeed(failed(error.forSender(), error.diagnosis))),
    Effect.timeoutOrElse({
      duration: turnTimeout,
      orElse: () => Effect.succeed(failed({ code: 'turn_timeout', detail: late })),
    }),
  )
}
