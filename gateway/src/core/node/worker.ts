/** All background work is a worker: it runs, pauses until it is woken or its next poll is due, and runs again. */
import type { Latch, Scope } from 'effect'
import { Effect } from 'effect'
import type { StoreError } from '../database/store.ts'

/** Logs a failure and goes on. An absent database is only a debug line here, as the node's session reports it once. */
export function logFailures<R>(
  name: string,
  work: Effect.Effect<unknown, StoreError, R>,
): Effect.Effect<void, never, R> {
  const report = (error: unknown): Effect.Effect<void> => Effect.logError(`${name} failed`, error)
  return work.pipe(
    Effect.catchTag('DatabaseUnavailable', (error) =>
      error.timedOut ? report(error) : Effect.logDebug(`${name} has to wait`, { reason: error.message }),
    ),
    Effect.catch(report),
    Effect.catchDefect(report),
    Effect.asVoid,
  )
}

export interface WorkerOptions<R, PauseR> {
  /** For the log, as in "Recovering turns failed". */
  name: string
  run: Effect.Effect<unknown, StoreError, R>
  /** The pause between two runs: milliseconds, or an effect that ends when the next run is due. */
  pause: number | Effect.Effect<unknown, never, PauseR>
  /** Opening this latch ends the pause. If it is opened during a run, another run follows at once. */
  wakeUp?: Latch.Latch
  /** With this, the first run ends before `startWorker` does. */
  awaitFirstRun?: boolean
}

/** Runs the worker now, and then for as long as the scope is open. A run that fails is logged. */
export const startWorker = Effect.fnUntraced(function* <R, PauseR = never>({
  name,
  run,
  pause,
  wakeUp,
  awaitFirstRun = false,
}: WorkerOptions<R, PauseR>): Effect.fn.Return<void, never, R | PauseR | Scope.Scope> {
  const poll = typeof pause === 'number' ? Effect.sleep(pause) : pause
  const rest = wakeUp ? Effect.raceFirst(wakeUp.await, poll) : poll
  const runOnce = Effect.andThen(wakeUp?.close ?? Effect.void, logFailures(name, run))
  if (awaitFirstRun) yield* runOnce
  const cycle = awaitFirstRun ? Effect.andThen(rest, runOnce) : Effect.andThen(runOnce, rest)
  yield* Effect.forkScoped(Effect.forever(cycle))
})

/** A worker that nothing wakes. */
export function every<R>(
  pause: number,
  name: string,
  run: Effect.Effect<unknown, StoreError, R>,
): Effect.Effect<void, never, R | Scope.Scope> {
  return startWorker({ name, run, pause })
}
