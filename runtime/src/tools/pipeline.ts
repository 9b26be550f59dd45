/**
 * Every tool call goes through these stages: check it, commit its start, run it, redact its result, and record that.
 */
import type { ActionOutcome, Tool, ToolResult } from '@turnkeep/contracts'
import { Effect, Schedule } from 'effect'
import { withinLearnedWindow } from '../context/tokens.ts'
import type { ActionState, Admission, Ending, OpenAction, TurnHost, TurnLost } from '../host.ts'
import { Observer } from '../observer.ts'
import { ownerOf, TaskFailed } from '../pool/pool.ts'
import { AskingCall } from './asking-call.ts'
import { bind } from './binding.ts'
import { checkCall, factsOf } from './checks.ts'
import { ConnectedCall } from './connected-call.ts'
import { CredentialRefused } from './credentials.ts'
import { type Try, tryOnce } from './execution.ts'
import { type PresentOptions, present, resultLimit } from './presentation.ts'
import { presentWithinDeadline } from './presenting.ts'
import { withMoreSecrets } from './redaction.ts'
import type { Obstacle } from './stand-in.ts'
import type { ToolSet } from './toolbox.ts'

const MAX_TRIES = 3
const MAX_CONCURRENT_CALLS = 16

/** Waits 300 ms before the second try, and 900 ms before the third. */
const retrySchedule = Schedule.exponential('300 millis', 3).pipe(Schedule.upTo({ times: MAX_TRIES - 1 }))

type PresentResult = (
  status: ActionOutcome,
  result: ToolResult,
  moreSecrets?: string[],
) => Effect.Effect<Ending>

/** What the model is told of an action whose outcome is unknown. */
export function unknownOutcomeText(reason: string): string {
  return (
    `The outcome of this call is unknown: it may or may not have taken effect. ${reason}\n` +
    'Operators have been told. Do not assume either way; the same call now needs their approval.'
  )
}

function outcomeOf(
  tool: Pick<Tool, 'effect'>,
  last: Exclude<Try, { kind: 'pending' }>,
  mayHaveRun: boolean,
): [ActionOutcome, ToolResult] {
  if (last.kind === 'answered') {
    const { result } = last
    return result.isError ? ['failed', { ...result, text: `Error: ${result.text}` }] : ['succeeded', result]
  }
  if (mayHaveRun && tool.effect !== 'read') return ['unknown', { text: unknownOutcomeText(last.reason) }]
  return ['failed', { text: `Error: ${last.reason}` }]
}

function isWorthRetrying(tried: Try): boolean {
  return tried.kind === 'broke' || (tried.kind === 'refused' && tried.retryable)
}

const refusedCredential: Try = {
  kind: 'refused',
  reason: 'The credential could not be read.',
  retryable: false,
  ofCredential: new CredentialRefused(),
}

interface CheckedCall {
  action: OpenAction
  tool: Tool
  admission: Admission
  presentResult: PresentResult
  connected: ConnectedCall | undefined
  asking: AskingCall | undefined
}

/** Each try is admitted separately, so that none starts after the turn was lost or its sender's rights were revoked. */
const runTool = Effect.fnUntraced(function* (
  host: TurnHost,
  { action, tool, admission, presentResult, connected, asking }: CheckedCall,
  cancel: AbortSignal,
): Effect.fn.Return<ActionState, TurnLost> {
  const observer = yield* Observer
  let mayHaveRun = action.tries > 0
  // Each try has its own callback URL. All of them stay valid, so all are redacted from the result.
  const callbackSecrets: string[] = []

  const startOnce = Effect.gen(function* (): Effect.fn.Return<Try | ActionState, TurnLost> {
    // A refresh comes before the start, so that a crash during it leaves no doubt about the call.
    const failed = connected && (yield* Effect.promise(() => connected.fetch()))
    if (failed) return failed
    const connection = tool.connection && { name: tool.connection, scopes: connected?.scopes }
    const permit = yield* host.admit(action.id, connection ? { ...admission, connection } : admission)
    if (typeof permit === 'string') return permit
    // Someone has connected since the credential was looked for.
    if (connected && !connected.token) return refusedCredential
    callbackSecrets.push(...(permit.callbackUrl?.split('/').slice(-1) ?? []))
    const context = {
      ...factsOf(host.turn, action.id),
      ...permit,
      ...(connected && { credential: connected.token }),
      ...(asking && { ask: asking.ask }),
    }
    const input = bind(tool, admission.input, context, 'start') ?? admission.input
    const startedAt = performance.now()
    const last = yield* Effect.promise(() => tryOnce(tool, input, context, cancel))
    const outcome = last.kind !== 'answered' ? last.kind : last.result.isError ? 'error' : 'ok'
    observer.toolCall({ tool: tool.name, actionId: action.id, startedAt, outcome })
    mayHaveRun ||= last.kind === 'broke'
    return last
  })
  const admitAndTry = Effect.gen(function* (): Effect.fn.Return<Try | ActionState, TurnLost> {
    while (true) {
      const tried = yield* startOnce
      const refusal = typeof tried !== 'string' && tried.kind === 'refused' && tried.ofCredential
      if (!refusal || asking?.hasAsked || !connected?.takeRefusal(refusal.scopes)) return tried
      yield* host.finish(action.id, { hadNoEffect: true })
    }
  })
  const last = yield* tool.effect === 'unsafe'
    ? admitAndTry
    : Effect.repeat(admitAndTry, {
        schedule: retrySchedule,
        while: (tried): boolean =>
          typeof tried !== 'string' && isWorthRetrying(tried) && !cancel.aborted && !asking?.hasAsked,
      })

  if (typeof last === 'string') return last
  if (last.kind === 'pending')
    return yield* host.finish(action.id, { callbackWithin: tool.callbackTimeout ?? 0 })
  return yield* host.finish(
    action.id,
    yield* presentResult(...outcomeOf(tool, last, mayHaveRun), [
      ...callbackSecrets,
      ...(connected?.tokens ?? []),
    ]),
  )
})

function describeFailedCheck(error: unknown): string {
  return error instanceof TaskFailed
    ? `the arguments could not be checked against the tool's schema, because ${error.message}`
    : `the tool's own check of its arguments is broken (${error})`
}

/** For a call whose tool could not be listed. */
const meetObstacle = Effect.fnUntraced(function* (
  host: TurnHost,
  action: OpenAction,
  { connection, reason }: Obstacle,
  presentResult: PresentResult,
): Effect.fn.Return<ActionState, TurnLost> {
  const state = connection && (yield* host.awaitConnection(action.id, connection))
  if (state === 'ended' || state === 'waiting') return state
  // Someone has connected since the tools were listed. A turn that parks with no wait starts again, and lists anew.
  if (connection && !connection.scopes) return 'waiting'
  const ending = yield* presentResult('failed', { text: `Error: ${reason} The tool did not run.` })
  return yield* host.finish(action.id, { ...ending, refused: true })
})

const runAction = Effect.fnUntraced(function* (
  host: TurnHost,
  toolSet: ToolSet,
  action: OpenAction,
): Effect.fn.Return<ActionState, TurnLost> {
  if (action.status === 'waiting') return 'waiting'
  const checked = yield* Effect.promise((signal) =>
    checkCall(host.turn, toolSet, action, signal).catch((error: unknown) => ({
      status: 'failed' as const,
      text: `Error: ${describeFailedCheck(error)}. The tool did not run.`,
    })),
  )
  const presentOptions = (moreSecrets: string[] = []): PresentOptions => ({
    secrets: withMoreSecrets(toolSet.secrets, moreSecrets),
    sensitive: toolSet.sensitiveOf(action.tool),
    input: action.arguments,
    limit: resultLimit(withinLearnedWindow(host.turn.agent, host.turn.windows)),
  })
  const presentResult: PresentResult = (status, result, moreSecrets) =>
    Effect.promise(() =>
      presentWithinDeadline(status, result, presentOptions(moreSecrets), ownerOf(host.turn)),
    )
  if ('obstacle' in checked) return yield* meetObstacle(host, action, checked.obstacle, presentResult)
  if ('status' in checked)
    return yield* host.finish(action.id, {
      ...(yield* presentResult(checked.status, checked)),
      refused: true,
    })

  const { tool, admission } = checked
  if ('run' in tool) {
    const { workspaceId: workspace, principal } = host.turn
    const { connection } = tool
    const connected = connection
      ? new ConnectedCall(toolSet.credentials, { workspace, principal, connection })
      : undefined
    const asking = AskingCall.of(host, toolSet, action, tool)
    const running = host.shield((cancel) =>
      runTool(host, { action, tool, admission, presentResult, connected, asking }, cancel),
    )
    return yield* asking ? asking.untilAsked(running) : running
  }
  // A gateway tool bounds its own result, which is presented inside its transaction.
  return yield* host.transact(action, admission, (result) =>
    present(...outcomeOf({ effect: 'read' }, { kind: 'answered', result }, false), presentOptions()),
  )
})

/**
 * Runs a step's open actions in order. Consecutive reads, and other tools marked `concurrent`, run at the same time.
 */
export const runActions = Effect.fnUntraced(function* (
  host: TurnHost,
  toolSet: ToolSet,
  actions: readonly OpenAction[],
): Effect.fn.Return<ActionState, TurnLost> {
  function isConcurrent(action: OpenAction): boolean {
    const tool = toolSet.find(action.tool)
    return tool?.concurrent ?? tool?.effect === 'read'
  }
  const batches: OpenAction[][] = []
  for (const action of actions) {
    const batch = batches.at(-1)
    if (batch?.every(isConcurrent) && isConcurrent(action)) batch.push(action)
    else batches.push([action])
  }
  for (const batch of batches) {
    const states = yield* Effect.forEach(batch, (action) => runAction(host, toolSet, action), {
      concurrency: Math.min(batch.length, MAX_CONCURRENT_CALLS),
    })
    if (states.includes('waiting')) return 'waiting'
  }
  return 'ended'
})
