/** One attempt at a turn. It knows only what the transcript says, so a new turn and a recovered one are the same. */
import { formatDuration, type ToolDefinition, type TurnError } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { buildPrompt, historyQuery, promptBudget } from './context/prompt.ts'
import type { ModelStep, Progress, TurnHost, TurnLost, TurnOutcome } from './host.ts'
import { callModel } from './models/call.ts'
import type { ModelError } from './models/model.ts'
import type { Models } from './models/models.ts'
import { runActions } from './tools/pipeline.ts'
import { readRequests } from './tools/requests.ts'
import { type Kit, Toolbox } from './tools/toolbox.ts'

const failed = (error: TurnError, diagnosis = error.detail): TurnOutcome => ({
  status: 'failed',
  error,
  diagnosis,
})

type Services = Models | Toolbox

/** The real window may be smaller than the configured one, so an overflow tries again with half the history. */
const respond = Effect.fnUntraced(function* (
  host: TurnHost,
  { steps, history }: Progress,
  kit: Kit,
): Effect.fn.Return<ModelStep, ModelError | TurnLost, Models> {
  const instructions = [host.turn.agent.instructions, ...kit.instructions].filter(Boolean).join('\n\n')
  const frame = { instructions, tools: kit.offered }
  let prompt = buildPrompt(host.turn, history, promptBudget(host.turn.agent, frame))
  while (true) {
    const result = yield* Effect.result(callModel(host, { ...frame, messages: prompt.messages }, steps + 1))
    if (result._tag === 'Success') return result.success
    const error = result.failure
    if (error._tag === 'TurnLost' || error.code !== 'context_overflow' || prompt.earlierTurns === 0) {
      return yield* error
    }
    yield* host.diagnose({ code: error.code, detail: `${error.diagnosis} Trying again with less history.` })
    prompt = buildPrompt(host.turn, history, prompt.tokens / 2)
  }
})

/** The tool that reads artifacts is offered once there is one to read. */
function hostTools(host: TurnHost, { history }: Progress): readonly ToolDefinition[] {
  const hasArtifacts = history.some(({ type, data }) =>
    type === 'tool.result' ? data.artifacts.length > 0 : type === 'message.user' && data.attachments?.length,
  )
  return host.tools.filter(({ implied }) => hasArtifacts || !implied)
}

const takeSteps = Effect.fnUntraced(function* (
  host: TurnHost,
): Effect.fn.Return<TurnOutcome, ModelError | TurnLost, Services> {
  const { id, agent } = host.turn
  const toolbox = yield* Toolbox
  while (true) {
    const progress = yield* host.takeInput(historyQuery(agent))
    const kit = yield* toolbox.kitFor(host.turn, hostTools(host, progress))
    if (progress.actions.length > 0) {
      if ((yield* runActions(host, kit, progress.actions)) === 'waiting') return { status: 'waiting' }
      continue
    }

    if (progress.steps >= agent.maxSteps) {
      return failed({
        code: 'step_limit',
        detail: `The agent gave no answer within ${agent.maxSteps} steps.`,
      })
    }
    const response = yield* respond(host, progress, kit)
    if (response.toolCalls.length === 0) return { status: 'completed', response }

    const ownEvents = progress.history.filter(({ turnId }) => turnId === id)
    const requests = readRequests(response, kit, ownEvents, agent.maxRepeats)
    if ('runaway' in requests) {
      return failed({ code: 'runaway', detail: `The agent was stopped because it ${requests.runaway}.` })
    }
    yield* host.commitStep(requests.response, requests.calls)
  }
})

export function runTurn(host: TurnHost): Effect.Effect<TurnOutcome, TurnLost, Services> {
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
