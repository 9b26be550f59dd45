/**
 * A runtime's side. It leaves a call in the database and waits. An executor runs nothing before its beginning is
 * committed, so a call that is closed without one certainly had no effect.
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
import { type ExecutorLink, PICK_UP_MS } from '@turnkeep/runtime'
import { Effect, FiberSet, Latch, type Scope } from 'effect'
import { query, retryWhileUnavailable } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { every, logFailures } from '../../core/node/worker.ts'

/** Stands in for a lost hint. */
const POLL_MS = 1000
/** One that was heard of since may only be reconnecting, as after the database was away. */
const LONG_GONE_MS = 60_000
const SWEEP_MS = 60_000

const LOST = 'The call was lost'
const ABSENT = 'It is not connected'

export const keyOf = ({ workspaceId, name }: ExecutorRef): string => `${workspaceId}/${name}`

/** Ends when the call has finished, or else with why it never will. It starts afresh after the database was away. */
const watch = Effect.fnUntraced(function* (ref: Ref, finished: Latch.Latch) {
  const since = performance.now()
  let heard = { seenAt: 0, at: since }
  while (true) {
    finished.closeUnsafe()
    const now = performance.now()
    const call = yield* query((db) => readExecutorCall(db, ref))
    if (!call || call.isFinished) return LOST
    const { begunBy, instance, seenAt } = call
    if (seenAt.getTime() !== heard.seenAt) heard = { seenAt: seenAt.getTime(), at: performance.now() }
    if (begunBy === null && instance === null) return ABSENT
    if (begunBy === null && now - since > PICK_UP_MS) return 'It did not take the call'
    if (begunBy !== null && (begunBy !== instance || now - heard.at > EXECUTOR_SILENCE_MS))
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
  const notRun = (why: string): ExecutorOutcome => ({ kind: 'refused', reason: `${why}, so nothing ran.` })
  const known = yield* retryWhileUnavailable(query((db) => findExecutor(db, executor)))
  if (!known?.instance || known.silentMs > LONG_GONE_MS) return notRun(ABSENT)
  if (signal.aborted) return notRun('The call was stopped')

  const [{ id: nodeId }, hints, finished] = [yield* NodeInfo, yield* Hints, Latch.makeUnsafe()]
  const ref = { id: randomUUID(), workspaceId: executor.workspaceId }
  const call = { ...ref, executor: executor.name, actionId: request.context.actionId, nodeId, request }
  yield* hints.listen('finished', ref.id, () => finished.openUnsafe())
  // Never twice: the first may have committed, run and been swept away.
  yield* logFailures(
    'Calling an executor',
    query((db) => insertExecutorCall(db, call)),
  )
  hints.publish({ kind: 'called', key: keyOf(executor) })

  const why = yield* Effect.raceFirst(retryWhileUnavailable(watch(ref, finished)), untilAborted(signal))
  const last = yield* retryWhileUnavailable(query((db) => closeExecutorCall(db, ref)))
  yield* retryWhileUnavailable(query((db) => removeExecutorCall(db, ref)))
  if (!last) return { kind: 'broke', reason: `${LOST}, and may have begun.` }
  if (last.outcome) return last.outcome
  hints.publish({ kind: 'called', key: keyOf(executor) })
  return last.begunBy === null ? notRun(why) : { kind: 'broke', reason: `${why} after the tool had begun.` }
}, Effect.scoped)

export const executorLink: Effect.Effect<ExecutorLink, never, NodeServices | Scope.Scope> = Effect.gen(
  function* () {
    const run = yield* FiberSet.makeRuntimePromise<NodeServices>()
    yield* every(SWEEP_MS, 'Removing executors’ calls', query(removeAbandonedExecutorCalls))
    return {
      offerOf: async (executor) =>
        (await run(retryWhileUnavailable(query((db) => findExecutor(db, executor)))))?.tools,
      call: (executor, request, signal) => run(callExecutor(executor, request, signal)),
    }
  },
)
