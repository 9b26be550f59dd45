import { Effect } from 'effect'
import { type Refusal, unavailable } from '../../access/refusal.ts'

const LONGEST_WAIT_MS = 15_000

export type KeyedQueue = <A, E, R>(
  key: string,
  work: Effect.Effect<A, E, R>,
) => Effect.Effect<A, E | Refusal, R>

/** Runs the work that shares a key one at a time, in the order of arrival. */
export function createKeyedQueue(): KeyedQueue {
  const lasts = new Map<string, Promise<unknown>>()

  function joinLine(key: string): { before: Promise<unknown> | undefined; leave(): void } {
    const before = lasts.get(key)
    let leave = (): void => {}
    const left = new Promise<void>((resolve) => {
      leave = resolve
    })
    // Whoever gives up early must not let the next one pass those before.
    const last: Promise<unknown> = Promise.all([before, left]).then(
      () => lasts.get(key) === last && lasts.delete(key),
    )
    lasts.set(key, last)
    return { before, leave }
  }

  const waitFor = (before: Promise<unknown>): Effect.Effect<unknown, Refusal> =>
    Effect.timeoutOrElse(
      Effect.promise(() => before),
      {
        duration: LONGEST_WAIT_MS,
        orElse: () => unavailable('The conversation is busy; the message was not taken.'),
      },
    )

  return (key, work) =>
    Effect.acquireUseRelease(
      Effect.sync(() => joinLine(key)),
      ({ before }) => Effect.andThen(before ? waitFor(before) : Effect.void, work),
      ({ leave }) => Effect.sync(leave),
    )
}
