/**
 * How a runtime calls an executor's tool: it stores the call in the database and waits for the outcome. An executor
 * runs nothing until it has committed `begunBy`, so a call that is closed without `begunBy` certainly had no effect.
 */
import { randomUUID } from 'node:crypto'
import { EXECUTOR_SILENCE_MS, type ExecutorCall, type ExecutorOutcome } from '@turnkeep/contracts'
import {
  closeExecutorCall,
  type ExecutorRef,
  findExecutor,
  insertExecutorCall,
  type Ref,
  readExecutorCall,
  removeAbandonedExecutorCalls,
  removeExecutorCall,
} from '@turnkeep/db'
import { type ExecutorLink, PICK_UP_TIMEOUT_MS } from '@turnkeep/runtime'
import { Effect, FiberSet, Latch, type Scope } from 'effect'
import { query, retryWhileUnavailable } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { every, logFailures } from '../../core/node/worker.ts'

/** The call is read again at this interval, in case the hint that it finished is lost. */
const POLL_MS = 1000
/** An executor that was seen more recently than this may only be reconnecting, such as after a database outage. */
const MAX_SILENCE_BEFORE_CALL_MS = 60_000
const CLEANUP_INTERVAL_MS = 60_000

const CALL_LOST = 'The call was lost'
const NOT_CONNECTED = 'It is not connected'

export const executorHintKey = ({ workspaceId, name }: ExecutorRef): string => `${workspaceId}/${name}`

/**
 * Waits until the call has finished or never will. Returns the reason to report if the call turns out to have no
 * outcome. Its timers restart when it is retried after a database outage.
 */
const waitForCall = Effect.fnUntraced(function* (ref: Ref, finished: Latch.Latch) {
  const startedAt = performance.now()
  let lastSeen = { seenAt: 0, at: startedAt }
  while (true) {
    finished.closeUnsafe()
    const now = performance.now()
    const call = yield* query((db) => readExecutorCall(db, ref))
    if (!call || call.isFinished) return CALL_LOST
    const { begunBy, instance, seenAt } = call
    if (seenAt.getTime() !== lastSeen.seenAt) lastSeen = { seenAt: seenAt.getTime(), at: performance.now() }
    if (begunBy === null && instance === null) return NOT_CONNECTED
    if (begunBy === null && now - startedAt > PICK_UP_TIMEOUT_MS) return 'It did not take the call'
    if (begunBy !== null && (begunBy !== instance || now - lastSeen.at > EXECUTOR_SILENCE_MS))
      return 'It has gone'
    yield* Effect.timeoutOption(finished.await, POLL_MS)
  }
})

function untilAborted(signal: AbortSignal): Effect.Effect<string> {
  return Effect.callback((resume) => {
    const stop = (): void => resume(Effect.succeed('The call was stopped'))
    if (signal.aborted) stop()
    signal.addEventListener('abort', stop)
    return Effect.sync(() => signal.removeEventListener('abort', stop))
  })
}

const callExecutor = Effect.fnUntraced(function* (
  executor: ExecutorRef,
  request: Omit<ExecutorCall, 'id'>,
  signal: AbortSignal,
): Effect.fn.Return<ExecutorOutcome, never, NodeServices | Scope.Scope> {
  const notRun = (reason: string): ExecutorOutcome => ({
    kind: 'refused',
    reason: `${reason}, so nothing ran.`,
  })
  const known = yield* retryWhileUnavailable(query((db) => findExecutor(db, executor)))
  if (!known?.instance || known.silentMs > MAX_SILENCE_BEFORE_CALL_MS) return notRun(NOT_CONNECTED)
  if (signal.aborted) return notRun('The call was stopped')

  const [{ id: nodeId }, hints, finished] = [yield* NodeInfo, yield* Hints, Latch.makeUnsafe()]
  const ref = { id: randomUUID(), workspaceId: executor.workspaceId }
  const call = { ...ref, executor: executor.name, actionId: request.context.actionId, nodeId, request }
  yield* hints.listen('finished', ref.id, () => finished.openUnsafe())
  // The insert is never retried: a try that seemed to fail may have committed, been run and been removed already.
  yield* logFailures(
    'Calling an executor',
    query((db) => insertExecutorCall(db, call)),
  )
  hints.publish({ kind: 'called', key: executorHintKey(executor) })

  const reason = yield* Effect.raceFirst(
    retryWhileUnavailable(waitForCall(ref, finished)),
    untilAborted(signal),
  )
  const closed = yield* retryWhileUnavailable(query((db) => closeExecutorCall(db, ref)))
  yield* retryWhileUnavailable(query((db) => removeExecutorCall(db, ref)))
  if (!closed) return { kind: 'broke', reason: `${CALL_LOST}, and may have begun.` }
  if (closed.outcome) return closed.outcome
  hints.publish({ kind: 'called', key: executorHintKey(executor) })
  return closed.begunBy === null
    ? notRun(reason)
    : { kind: 'broke', reason: `${reason} after the tool had begun.` }
}, Effect.scoped)

export const executorLink: Effect.Effect<ExecutorLink, never, NodeServices | Scope.Scope> = Effect.gen(
  function* () {
    const run = yield* FiberSet.makeRuntimePromise<NodeServices>()
    yield* every(CLEANUP_INTERVAL_MS, 'Removing executors’ calls', query(removeAbandonedExecutorCalls))
    return {
      offerOf: async (executor) =>
        (await run(retryWhileUnavailable(query((db) => findExecutor(db, executor)))))?.tools,
      call: (executor, request, signal) => run(callExecutor(executor, request, signal)),
    }
  },
)
