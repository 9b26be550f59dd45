/**
 * The one place where the database's promises become effects. Work on the database is written as plain async
 * functions, which throw; `query` and `transaction` turn what they throw into an effect's typed failure.
 */
import type { Change } from '@turnkeep/contracts'
import { SetupError } from '@turnkeep/contracts'
import type { ConversationState, Database, DatabaseLocation, Sql, SqlTransaction } from '@turnkeep/db'
import { BadCursorError, OutageError, openDatabase, StatementTimeoutError } from '@turnkeep/db'
import { Context, Data, Effect, Layer, Schedule } from 'effect'
import { Refusal, refuse } from '../../access/refusal.ts'
import type { Hint } from '../hints/hints.ts'
import { Hints } from '../hints/hints.ts'
import type { Hook, ListenersOf } from '../hooks.ts'
import { Hooks } from '../hooks.ts'
import type { KnownStates } from './known-states.ts'

/** The database is away or busy. A write that failed with this may still have committed. */
export class DatabaseUnavailable extends Data.TaggedError('DatabaseUnavailable')<{
  message: string
  /** The server was there, and cancelled a statement that took too long. */
  timedOut?: boolean
  isDiskFull?: boolean
}> {}

export type StoreError = Refusal | DatabaseUnavailable

export interface Transaction extends SqlTransaction {
  queue: Database['queue']
  /** The node's services, for a hook that needs one of its feature's. */
  services: Context.Context<never>
  listenersOf: ListenersOf
  /** The hint is sent once the transaction has committed. */
  hint(hint: Hint): void
  /** Lets a query travel with the commit. `take` gets its answer after the commit, before any hint is sent. */
  withCommit<A>(answer: Promise<A>, take: (answer: A) => void): void
  afterCommit(run: () => void): void
}

/** Runs a hook's listeners in the transaction, each after the one before. */
export async function runHook<Args extends unknown[]>(
  tx: Transaction,
  hook: Hook<(...args: Args) => Promise<void> | void>,
  ...args: Args
): Promise<void> {
  for (const listener of tx.listenersOf(hook)) await listener(...args)
}

function toStoreError(error: unknown): Effect.Effect<never, StoreError> {
  if (error instanceof Refusal) return error
  if (error instanceof OutageError)
    return new DatabaseUnavailable({ message: error.message, isDiskFull: error.isDiskFull })
  if (error instanceof StatementTimeoutError)
    return new DatabaseUnavailable({ message: error.message, timedOut: true })
  if (error instanceof BadCursorError)
    return refuse('invalid_request', 'cursor: This must be the "next" of an earlier page.')
  return Effect.die(error)
}

/** Uninterruptible, because an abandoned write could commit behind its caller's back. */
export function liftDatabaseCall<A>(call: () => Promise<A>): Effect.Effect<A, StoreError> {
  return Effect.tryPromise({ try: call, catch: (error) => error }).pipe(
    Effect.catch(toStoreError),
    Effect.uninterruptible,
  )
}

const logFullDisk = Effect.logError(
  'The database’s disk is full. Free some space, and work goes on by itself',
)
const logFreedDisk = Effect.logInfo('The database’s disk has space again')

export class Store extends Context.Service<Store, Database>()('turnkeep/Store') {
  static layer(location: DatabaseLocation): Layer.Layer<Store, SetupError, Hints> {
    const open = Effect.gen(function* () {
      const fork = Effect.runForkWith(yield* Effect.context())
      const onError = (error: unknown): void =>
        void fork(
          error instanceof SetupError
            ? Effect.logWarning(error.message)
            : Effect.logWarning('Database upkeep failed', error),
        )
      const hints = yield* Hints
      const onChange = (change: Change): void => hints.publish({ kind: 'changed', key: 'any', change })
      const onDiskChange = (isFull: boolean): void => void fork(isFull ? logFullDisk : logFreedDisk)
      return yield* Effect.tryPromise({
        try: () => openDatabase(location, onError, onChange, onDiskChange),
        catch: (error) => error,
      })
    }).pipe(Effect.catch((error) => (error instanceof SetupError ? Effect.fail(error) : Effect.die(error))))
    return Layer.effect(
      Store,
      Effect.acquireRelease(open, (database) => Effect.promise(database.close)),
    )
  }
}

/** The services that a transaction needs. */
export type StoreServices = Store | Hints | Hooks | KnownStates

/** Runs statements outside any transaction, so each commits by itself and sees its own moment. */
export function query<A>(work: (db: Sql) => Promise<A>): Effect.Effect<A, StoreError, Store> {
  return Store.use((store) => liftDatabaseCall(() => work(store.sql)))
}

/** For a view that is built from several statements: all of them see the database as it was at one moment. */
export function readAtOneMoment<A>(read: (db: Sql) => Promise<A>): Effect.Effect<A, StoreError, Store> {
  return Store.use((store) => liftDatabaseCall(() => store.readAtOneMoment(read)))
}

/** `transaction` as a plain async function. With `unchanged`, it commits only if that conversation is still in that state. */
export async function runTransaction<A>(
  services: Context.Context<StoreServices>,
  work: (tx: Transaction) => Promise<A>,
  unchanged?: ConversationState,
): Promise<A> {
  const [store, hints] = [Context.get(services, Store), Context.get(services, Hints)]
  const pendingHints: Hint[] = []
  const answers: (() => Promise<void>)[] = []
  const callbacks: (() => void)[] = []
  const result = await store.transaction(
    (handles) =>
      work({
        ...handles,
        queue: store.queue,
        services,
        listenersOf: Context.get(services, Hooks).listenersOf,
        hint: (hint) => void pendingHints.push(hint),
        afterCommit: (run) => void callbacks.push(run),
        withCommit(answer, take) {
          // If the query fails, so does the commit, which reports it.
          answer.catch(() => {})
          answers.push(() => answer.then(take))
        },
      }),
    unchanged,
  )
  for (const takeAnswer of answers) await takeAnswer()
  for (const hint of pendingHints) hints.publish(hint)
  for (const run of callbacks) run()
  return result
}

/** Runs `work`, which may await nothing but SQL, as one transaction. */
export function transaction<A>(
  work: (tx: Transaction) => Promise<A>,
): Effect.Effect<A, StoreError, StoreServices> {
  return Effect.contextWith((services: Context.Context<StoreServices>) =>
    liftDatabaseCall(() => runTransaction(services, work)),
  )
}

const outageBackoff = Schedule.min([Schedule.exponential('50 millis'), Schedule.spaced('1 second')]).pipe(
  Schedule.jittered,
)

/** A statement can time out once under load. One that does so this often is simply too slow. */
const MAX_TIMEOUTS = 3

/**
 * Repeats `call` for as long as the database is away. A refusal is a defect here, and so is a statement that
 * keeps timing out.
 */
export function retryWhileUnavailable<A, R>(
  call: Effect.Effect<A, StoreError, R>,
): Effect.Effect<A, never, R> {
  // Nearly every call succeeds, so only a failure pays for the schedule.
  return Effect.catch(call, (first) => {
    let timeouts = 0
    const mayPass = (error: StoreError): boolean =>
      error._tag === 'DatabaseUnavailable' && (!error.timedOut || ++timeouts < MAX_TIMEOUTS)
    return mayPass(first)
      ? Effect.orDie(Effect.retry(call, { schedule: outageBackoff, while: mayPass }))
      : Effect.die(first)
  })
}
