/** One attempt at a turn. All its state is in the transcript, so a new turn and a recovered one run the same code. */

import { formatDuration, type TurnError } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { HISTORY_TYPES, project } from './context/blocks.ts'
import { type CompactionFailed, compact } from './context/compaction.ts'
import { respond } from './context/respond.ts'
import { outcomeOfGivenCall, stepOfGivenCall } from './given-call.ts'
import { MAX_READ_AGE_MS, type TurnHost, type TurnLost, type TurnOutcome } from './host.ts'
import type { CallFailure, ModelServices } from './models/call.ts'
import { describeModel, smallestWindow } from './models/description.ts'
import { Models } from './models/models.ts'
import { outcomeIfOutOfRepairs, outcomeOfReply } from './output/reply.ts'
import { runActions } from './tools/pipeline.ts'
import { readRequests } from './tools/requests.ts'
import { Toolbox } from './tools/toolbox.ts'

export type TurnServices = ModelServices | Toolbox

type Attempt = Effect.fn.Return<TurnOutcome, CallFailure | CompactionFailed, TurnServices>

const failed = (error: TurnError, diagnosis = error.detail): TurnOutcome => ({
  status: 'failed',
  error,
  diagnosis,
})

const takeSteps = Effect.fnUntraced(function* (host: TurnHost): Attempt {
  const { id, agent, call } = host.turn
  const [toolbox, models] = [yield* Toolbox, yield* Models]
  while (true) {
    const progress = yield* host.takeInput(HISTORY_TYPES)
    const readAt = performance.now()
    const window = smallestWindow(models, host.turn)
    const toolSet = yield* toolbox.toolSetFor(host.turn, host.toolsFor(progress.history), window)
    if (progress.actions.length > 0) {
      if ((yield* runActions(host, toolSet, progress.actions)) === 'waiting') return { status: 'waiting' }
      continue
    }

    const ownEvents = progress.history.filter(({ turnId }) => turnId === id)
    const outcome = call ? outcomeOfGivenCall(ownEvents) : outcomeIfOutOfRepairs(progress.schemaViolations)
    if (outcome) return outcome
    if (progress.steps >= agent.maxSteps) {
      return failed({
        code: 'step_limit',
        detail: `The agent gave no answer within ${agent.maxSteps} steps.`,
      })
    }
    // A source of tools can take long to connect.
    if (performance.now() - readAt > MAX_READ_AGE_MS) Object.assign(progress, yield* host.rereadHistory())
    const response = call ? stepOfGivenCall(call) : yield* respond(host, progress, toolSet)
    if (response === 'again') continue
    if (response.toolCalls.length === 0) {
      const conclusion = yield* outcomeOfReply(host, response, progress.schemaViolations)
      if (conclusion) return conclusion
      continue
    }

    const requests = readRequests(response, toolSet, ownEvents, agent.maxRepeats)
    if ('runaway' in requests) {
      return failed({ code: 'runaway', detail: `The agent was stopped because it ${requests.runaway}.` })
    }
    yield* host.commitStep(requests.response, requests.calls)
  }
})

const compactAll = Effect.fnUntraced(function* (host: TurnHost): Attempt {
  const progress = yield* host.takeInput(HISTORY_TYPES)
  const { blocks, checkpoint } = project(progress.history, host.turn.owner)
  const model = describeModel(yield* Models, host.turn)
  if (blocks.length > 0) yield* compact(host, progress, { cut: blocks.length, reason: 'compact', model })
  const didCompact = blocks.length > 0 || checkpoint?.turnId === host.turn.id
  return {
    status: 'completed',
    reply: didCompact ? 'The conversation so far is now a summary.' : 'There is nothing new to compact.',
  }
})

export function runTurn(host: TurnHost): Effect.Effect<TurnOutcome, TurnLost, TurnServices> {
  const { agent, purpose } = host.turn
  const timeoutDetail = `The agent did not finish within ${formatDuration(agent.turnTimeout)}.`
  const tooLongDetail = 'The conversation is too long for the model, and summarising it failed.'
  return (purpose === 'compact' ? compactAll(host) : takeSteps(host)).pipe(
    Effect.catchTags({
      ModelError: (error) => Effect.succeed(failed(error.forSender(), error.diagnosis)),
      OverBudget: ({ detail }) => Effect.succeed(failed({ code: 'budget_exceeded', detail })),
      RateLimited: ({ ms }) => Effect.succeed<TurnOutcome>({ status: 'rateLimited', ms }),
      CompactionFailed: ({ diagnosis }) => {
        const detail = purpose === 'compact' ? 'Summarising failed, so nothing has changed.' : tooLongDetail
        return Effect.succeed(failed({ code: 'compaction_failed', detail }, diagnosis))
      },
    }),
    Effect.timeoutOrElse({
      duration: agent.turnTimeout,
      orElse: () => Effect.succeed(failed({ code: 'turn_timeout', detail: timeoutDetail })),
    }),
  )
}
