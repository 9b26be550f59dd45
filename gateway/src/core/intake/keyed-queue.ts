import { Effect } from 'effect'
import { type Refusal, unavailable } from '../../access/refusal.ts'

const MAX_WAIT_MS = 15_000

export type KeyedQueue = <A, E, R>(
  key: string,
  work: Effect.Effect<A, E, R>,
) => Effect.Effect<A, E | Refusal, R>

/** Runs the work that shares a key one at a time, in the order of arrival. `ifBusy` refuses what waits too long. */
export function createKeyedQueue(
  ifBusy = 'The conversation is busy; the message was not taken.',
): KeyedQueue {
  const lastByKey = new Map<string, Promise<unknown>>()

  function joinQueue(key: string): { before: Promise<unknown> | undefined; leave(): void } {
    const before = lastByKey.get(key)
    let leave = (): void => {}
    const left = new Promise<void>((resolve) => {
      leave = resolve
    })
    // Work that gives up waiting must not let the work behind it overtake the work before it.
    const last: Promise<unknown> = Promise.all([before, left]).then(
      () => lastByKey.get(key) === last && lastByKey.delete(key),
    )
    lastByKey.set(key, last)
    return { before, leave }
  }

  const waitFor = (before: Promise<unknown>): Effect.Effect<unknown, Refusal> =>
    Effect.timeoutOrElse(
      Effect.promise(() => before),
      {
        duration: MAX_WAIT_MS,
        orElse: () => unavailable(ifBusy),
      },
    )

  return (key, work) =>
    Effect.acquireUseRelease(
      Effect.sync(() => joinQueue(key)),
      ({ before }) => Effect.andThen(before ? waitFor(before) : Effect.void, work),
      ({ leave }) => Effect.sync(leave),
    )
}
