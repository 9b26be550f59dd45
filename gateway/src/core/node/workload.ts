/**
 * An idle node asks the database once a second whether any work is due. Until some is, its other polls and sweeps
 * do not run.
 */
import { isAnythingDue } from '@turnkeep/db'
import { Context, Effect, Latch, Layer } from 'effect'
import { query, type Store } from '../database/store.ts'
import { every } from './worker.ts'

const POLL_MS = 1000
/** Work counts as due this long before its time, so that the worker which waits for it is already awake. */
const AHEAD_MS = 2 * POLL_MS

const watch = Effect.gen(function* () {
  const latch = Latch.makeUnsafe(true)
  const look = query((db) => isAnythingDue(db, AHEAD_MS)).pipe(
    Effect.flatMap((isDue) => (isDue ? latch.open : latch.close)),
    Effect.onError(() => latch.open),
  )
  yield* every(POLL_MS, 'Looking for work', look)
  return { isPresent: () => latch.isOpen(), present: latch.await }
})

export class Workload extends Context.Service<
  Workload,
  {
    /** Whether work was due at the last poll. True if that poll failed. */
    isPresent(): boolean
    /** Waits until work is due. Only a worker whose work the query `isAnythingDue` can see may wait for this. */
    readonly present: Effect.Effect<void>
  }
>()('turnkeep/Workload') {
  static readonly layer: Layer.Layer<Workload, never, Store> = Layer.effect(Workload, watch)
}

export function onceWorkIsDue<A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Workload> {
  return Workload.use(({ present }) => Effect.andThen(present, work))
}

/** The pause between two polls: at least `ms`, and then until there is work. */
export function pollPause(ms: number): Effect.Effect<void, never, Workload> {
  return Effect.andThen(Effect.sleep(ms), onceWorkIsDue(Effect.void))
}
