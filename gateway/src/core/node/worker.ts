import { Effect, type Scope } from 'effect'
import type { StoreError } from '../database/store.ts'

/** Makes background work outlive its failures. An absent database is logged once, by the node's session. */
export function logFailures<R>(
  name: string,
  work: Effect.Effect<unknown, StoreError, R>,
): Effect.Effect<void, never, R> {
  const report = (error: unknown): Effect.Effect<void> => Effect.logError(`${name} failed`, error)
  return work.pipe(
    Effect.catchTag('DatabaseUnavailable', ({ message }) =>
      Effect.logDebug(`${name} has to wait`, { reason: message }),
    ),
    Effect.catch(report),
    Effect.catchDefect(report),
    Effect.asVoid,
  )
}

/** Runs `work` now and after each pause, for as long as the scope is open. */
export function every<R>(
  pauseMs: number,
  name: string,
  work: Effect.Effect<unknown, StoreError, R>,
): Effect.Effect<void, never, R | Scope.Scope> {
  return logFailures(name, work).pipe(
    Effect.andThen(Effect.sleep(pauseMs)),
    Effect.forever,
    Effect.forkScoped,
    Effect.asVoid,
  )
}
