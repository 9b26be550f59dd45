/** The one place where the database's promises become effects. */
import { type Change, SetupError } from '@turnkeep/contracts'
import {
  BadCursorError,
  type Database,
  type DatabaseLocation,
  OutageError,
  openDatabase,
  type Sql,
  type SqlTransaction,
} from '@turnkeep/db'
import { Context, Data, Effect, Layer, Schedule } from 'effect'
import { Refusal, refuse } from '../../access/refusal.ts'
import { type Recorder, Telemetry } from '../../features/telemetry/telemetry.ts'
import { type Hint, Hints } from '../hints/hints.ts'

/** The call may still have committed. */
export class DatabaseUnavailable extends Data.TaggedError('DatabaseUnavailable')<{ message: string }> {}

export type StoreError = Refusal | DatabaseUnavailable

/** A transaction. */
export interface Transaction extends SqlTransaction {
  queue: Database['queue']
  /** Sent once the transaction has committed. */
  hint(hint: Hint): void
  /** For a query that travels with the commit. `take` gets its answer after that, and before any hint is sent. */
  withCommit<A>(answer: Promise<A>, take: (answer: A) => void): void
  /** Run once the transaction has committed. */
  record(note: (recorder: Recorder) => void): void
}

function sort(error: unknown): Effect.Effect<never, StoreError> {
  if (error instanceof Refusal) return Effect.fail(error)
  if (error instanceof OutageError) return Effect.fail(new DatabaseUnavailable({ message: error.message }))
  if (error instanceof BadCursorError) {
    return Effect.fail(refuse('invalid_request', 'cursor: This must be the "next" of an earlier page.'))
  }
  return Effect.die(error)
}

/** Uninterruptible, because an abandoned write could commit behind its caller's back. */
export function liftDatabaseCall<A>(call: () => Promise<A>): Effect.Effect<A, StoreError> {
  return Effect.tryPromise({ try: call, catch: (error) => error }).pipe(
    Effect.catch(sort),
    Effect.uninterruptible,
  )
}

export class Store extends Context.Service<Store, Database>()('turnkeep/Store') {
  static layer(location: DatabaseLocation): Layer.Layer<Store, SetupError, Hints> {
    const open = Effect.gen(function* () {
      const fork = Effect.runForkWith(yield* Effect.context())
      const onError = (error: unknown): void => void fork(Effect.logWarning('Database upkeep failed', error))
      const hints = yield* Hints
      const onChange = (change: Change): void => hints.publish({ kind: 'changed', key: 'any', change })
      return yield* Effect.tryPromise({
        try: () => openDatabase(location, onError, onChange),
        catch: (error) => error,
      })
    }).pipe(Effect.catch((error) => (error instanceof SetupError ? Effect.fail(error) : Effect.die(error))))
    return Layer.effect(
      Store,
      Effect.acquireRelease(open, (database) => Effect.promise(database.close)),
    )
  }
}

/** Runs statements that each stand alone. */
export function query<A>(work: (db: Sql) => Promise<A>): Effect.Effect<A, StoreError, Store> {
  return Store.use((store) => liftDatabaseCall(() => work(store.sql)))
}

/** Runs `work`, which may await nothing but SQL, as one transaction. */
export const transaction = Effect.fnUntraced(function* <A>(
  work: (tx: Transaction) => Promise<A>,
): Effect.fn.Return<A, StoreError, Store | Hints> {
  const store = yield* Store
  const hints = yield* Hints
  const recorder = yield* Telemetry
  return yield* liftDatabaseCall(async () => {
    const held: Hint[] = []
    const notes: Parameters<Transaction['record']>[0][] = []
    const takes: (() => Promise<void>)[] = []
    const result = await store.transaction((handles) =>
      work({
        ...handles,
        queue: store.queue,
        hint: (hint) => void held.push(hint),
        record: (note) => void notes.push(note),
        withCommit(answer, take) {
          // Its failure is also the commit's.
          answer.catch(() => {})
          takes.push(() => answer.then(take))
        },
      }),
    )
    for (const take of takes) await take()
    for (const hint of held) hints.publish(hint)
    if (recorder) for (const note of notes) note(recorder)
    return result
  })
})

const untilItIsBack = Schedule.min([Schedule.exponential('50 millis'), Schedule.spaced('1 second')]).pipe(
  Schedule.jittered,
)

/** Repeats `call`, which must refuse nothing, for as long as the database is away. */
export function retryWhileUnavailable<A, R>(
  call: Effect.Effect<A, StoreError, R>,
): Effect.Effect<A, never, R> {
  const isAway = (error: StoreError): boolean => error._tag === 'DatabaseUnavailable'
  // Nearly every call succeeds, so only a failure pays for the schedule.
  return Effect.catch(call, (error) =>
    isAway(error)
      ? Effect.orDie(Effect.retry(call, { schedule: untilItIsBack, while: isAway }))
      : Effect.die(error),
  )
}
