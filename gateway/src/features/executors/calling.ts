/**
 * How a runtime calls an executor's tool: it stores the call in the database and waits for the outcome. An executor
 * runs nothing until it has committed `begunBy`, so a call that is closed without `begunBy` certainly had no effect.
 * Only one copy of an executor can commit that, so it is safe to pass a call that has not begun to another.
 */
import { randomUUID } from 'node:crypto'
import { EXECUTOR_SILENCE_MS, type ExecutorOutcome } from '@turnkeep/contracts'
import {
  assignExecutorCall,
  closeExecutorCall,
  type ExecutorRef,
  findOffers,
  insertExecutorCall,
  type Ref,
  rankCopies,
  readExecutorCall,
  removeAbandonedExecutorCalls,
  removeExecutorCall,
} from '@turnkeep/db'
import { type ExecutorLink, PICK_UP_TIMEOUT_MS, type RemoteCall } from '@turnkeep/runtime'
import { Effect, FiberSet, Latch, type Scope } from 'effect'
import { query, retryWhileUnavailable } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { every, logFailures } from '../../core/node/worker.ts'

/** The call is read again at this interval, in case a hint is lost or its copy does not take it. */
const POLL_MS = 1000
const CLEANUP_INTERVAL_MS = 60_000

const CALL_LOST = 'The call was lost'
const NOT_CONNECTED = 'It is not connected'

export const executorHintKey = ({ workspaceId, name }: ExecutorRef): string => `${workspaceId}/${name}`

/** The copy that should get the call, or why none can. */
const chooseCopy = Effect.fnUntraced(function* (
  executor: ExecutorRef,
  { definition, usesFolder }: RemoteCall,
) {
  const copies = yield* query((db) => rankCopies(db, executor, { definition, isOldestFirst: usesFolder }))
  const reason = copies.length > 0 ? 'No connected copy offers this tool as it was called' : NOT_CONNECTED
  return copies.find(({ hasTool }) => hasTool) ?? { reason }
})

/**
 * Waits until the call has finished or never will. Returns the reason to report if the call turns out to have no
 * outcome. Its timers restart when it is retried after a database outage.
 */
const waitForCall = Effect.fnUntraced(function* (
  executor: ExecutorRef,
  remote: RemoteCall,
  ref: Ref,
  finished: Latch.Latch,
) {
  const [startedAt, hints] = [performance.now(), yield* Hints]
  let lastSeen = { seenAt: 0, at: startedAt }
  while (true) {
    finished.closeUnsafe()
    const now = performance.now()
    const call = yield* query((db) => readExecutorCall(db, ref))
    if (!call || call.isFinished) return CALL_LOST
    if (call.begunBy !== null) {
      const seenAt = call.seenAt?.getTime() ?? 0
      if (seenAt !== lastSeen.seenAt) lastSeen = { seenAt, at: performance.now() }
      if (call.seenAt === null || now - lastSeen.at > EXECUTOR_SILENCE_MS) return 'It has gone'
    } else if (now - startedAt > PICK_UP_TIMEOUT_MS) {
      return 'It did not take the call'
    } else if (now - startedAt > POLL_MS / 2) {
      const copy = yield* chooseCopy(executor, remote)
      if ('reason' in copy) return copy.reason
      // Another copy may lack the agent's files, so such a call moves only once its own copy has stopped answering.
      yield* query((db) => assignExecutorCall(db, ref, remote.usesFolder ? copy.instance : null))
      hints.publish({ kind: 'called', key: executorHintKey(executor) })
    }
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
  remote: RemoteCall,
  signal: AbortSignal,
): Effect.fn.Return<ExecutorOutcome, never, NodeServices | Scope.Scope> {
  const notRun = (reason: string): ExecutorOutcome => ({
    kind: 'refused',
    reason: `${reason}, so nothing ran.`,
  })
  const copy = yield* retryWhileUnavailable(chooseCopy(executor, remote))
  if ('reason' in copy) return notRun(copy.reason)
  if (signal.aborted) return notRun('The call was stopped')

  const [{ id: nodeId }, hints, finished] = [yield* NodeInfo, yield* Hints, Latch.makeUnsafe()]
  const ref = { id: randomUUID(), workspaceId: executor.workspaceId }
  const { request, definition } = remote
  const call = {
    ...ref,
    executor: executor.name,
    actionId: request.context.actionId,
    nodeId,
    request,
    definition,
    assignedTo: copy.instance,
  }
  yield* hints.listen('finished', ref.id, () => finished.openUnsafe())
  // The insert is never retried: a try that seemed to fail may have committed, been run and been removed already.
  yield* logFailures(
    'Calling an executor',
    query((db) => insertExecutorCall(db, call)),
  )
  hints.publish({ kind: 'called', key: executorHintKey(executor) })

  const reason = yield* Effect.raceFirst(
    retryWhileUnavailable(waitForCall(executor, remote, ref, finished)),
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
      async offerOf(executor) {
        const offers = await run(retryWhileUnavailable(query((db) => findOffers(db, executor))))
        return offers.length > 0
          ? `[${offers
              .map(({ tools }) => tools.slice(1, -1))
              .filter(Boolean)
              .join()}]`
          : undefined
      },
      call: (executor, remote, signal) => run(callExecutor(executor, remote, signal)),
    }
  },
)
