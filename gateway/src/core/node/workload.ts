/** A node with nothing to do asks the database one question a second, and its polls and sweeps rest. */
import { isAnythingDue } from '@turnkeep/db'
import { Context, Effect, Latch, Layer } from 'effect'
import { query, type Store } from '../database/store.ts'
import { every } from './worker.ts'

const POLL_MS = 1000
/** So that whatever keeps time is awake before its time has come. */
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
    /** As of the last look. In doubt there is work. */
    isPresent(): boolean
    /** Waits until there is. Only a poll for something that `isAnythingDue` sees may wait for this. */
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
