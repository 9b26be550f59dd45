/**
 * The way in which one attempt writes. Every change to its turn and conversation passes the fence. A change that
 * nothing outside the process depends on yet can be deferred, so that it shares a commit with the next.
 */
import type { EventData } from '@turnkeep/contracts'
import type { ClaimedTurn, TurnRow } from '@turnkeep/db'
import { TurnLost } from '@turnkeep/runtime'
import { Effect, Schedule } from 'effect'
import type { StoreError, StoreServices, Transaction } from '../database/store.ts'
import { liftDatabaseCall, retryWhileUnavailable, runTransaction } from '../database/store.ts'
import { NodeStatus } from '../node/node.ts'
import { logFailures } from '../node/worker.ts'
import type { FencedWrite } from '../turns/fence.ts'
import { fenced } from '../turns/fence.ts'

/** Records what the attempt itself did, which stays true if it loses its turn. It must be safe to repeat. */
type UnfencedWrite = (tx: Transaction) => Promise<unknown>

export interface DeferredChange {
  /** Gives the turn as the change leaves it. */
  apply: FencedWrite<TurnRow>
  /** Runs instead if the attempt has lost its turn. */
  ifLost?: UnfencedWrite
  /** The tool's result that the change appends. */
  result?: EventData<'tool.result'>
}

/** If the next write is longer in coming, a deferred change tries once to commit by itself. */
const MAX_DEFERRAL_MS = 100
const RETRY_MS = 250
const RECORDING_PROGRESS = 'Recording a turn’s progress'

export interface TurnWriter {
  readonly turn: ClaimedTurn
  /** Commits the change together with all that was deferred. It waits out an absent database. */
  write<A>(change: FencedWrite<A>): Effect.Effect<A, TurnLost>
  /**
   * `change` runs first in the attempt's next write, and until then is lost with the process. It stays deferred until it
   * is committed or the writer closes. Once the writer has closed or the node is stopping, it is committed at once.
   */
  defer(change: DeferredChange): Effect.Effect<void>
  deferred(): readonly DeferredChange[]
  /** It waits out an absent database. */
  readonly commitDeferred: Effect.Effect<void>
  /** Like `defer`, for a write that needs no fence. */
  withNextWrite(write: UnfencedWrite): void
  readonly commitUnfenced: Effect.Effect<void>
  /** Commits all that is left, and drops what cannot be committed. So the attempt must take no step after it. */
  readonly close: Effect.Effect<void>
}

export const openTurnWriter = Effect.fnUntraced(function* (
  turn: ClaimedTurn,
): Effect.fn.Return<TurnWriter, never, StoreServices | NodeStatus> {
  const services = yield* Effect.context<StoreServices>()
  const { stopping } = yield* NodeStatus
  let changes: DeferredChange[] = []
  let unfenced: UnfencedWrite[] = []
  let timer: NodeJS.Timeout | undefined
  let isClosed = false

  function remove(done: readonly (DeferredChange | UnfencedWrite)[]): void {
    changes = changes.filter((each) => !done.includes(each))
    unfenced = unfenced.filter((each) => !done.includes(each))
    if (changes.length === 0) clearTimeout(timer)
  }

  const tryToWrite = <A>(change: FencedWrite<A>): Promise<{ result: A } | undefined> =>
    fenced(services, turn, async (conversation, row) => {
      const [writes, earlier] = [unfenced, changes]
      conversation.afterCommit(() => remove([...writes, ...earlier]))
      for (const write of writes) await write(conversation)
      let current = row
      for (const { apply } of earlier) current = await apply(conversation, current)
      return change(conversation, current)
    })

  /** Waits for the database unless the node is stopping. What cannot be committed is logged and dropped. */
  function commitOrDrop(
    what: string,
    pending: () => readonly (DeferredChange | UnfencedWrite)[],
    commit: () => Promise<unknown>,
  ): Effect.Effect<void> {
    const mayPass = (error: StoreError): boolean =>
      error._tag === 'DatabaseUnavailable' && !error.timedOut && !stopping.isOpen()
    return Effect.suspend(() => {
      const done = pending()
      if (done.length === 0) return Effect.void
      const untilStored = Effect.retry(liftDatabaseCall(commit), {
        schedule: Schedule.spaced(RETRY_MS),
        while: mayPass,
      })
      return Effect.uninterruptible(Effect.map(logFailures(what, untilStored), () => remove(done)))
    })
  }

  async function storeDeferred(): Promise<void> {
    const pending = changes
    if (pending.length === 0 || (await tryToWrite(async () => {}))) return
    for (const { ifLost } of pending) if (ifLost) await runTransaction(services, ifLost)
    remove(pending)
  }

  const commitDeferred = retryWhileUnavailable(liftDatabaseCall(storeDeferred))
  const tryToCommitDeferred = logFailures(RECORDING_PROGRESS, liftDatabaseCall(storeDeferred))
  const commitUnfenced = commitOrDrop(
    'Recording what a model call used',
    () => unfenced,
    () =>
      runTransaction(services, async (tx) => {
        for (const write of unfenced) await write(tx)
      }),
  )

  return {
    turn,
    commitDeferred,
    commitUnfenced,
    deferred: () => changes,
    write: (change) =>
      Effect.flatMap(retryWhileUnavailable(liftDatabaseCall(() => tryToWrite(change))), (written) =>
        written ? Effect.succeed(written.result) : new TurnLost(),
      ),
    defer: (change) =>
      Effect.suspend(() => {
        changes = [...changes, change]
        if (isClosed || stopping.isOpen()) return commitDeferred
        if (changes.length === 1)
          timer = setTimeout(() => Effect.runForkWith(services)(tryToCommitDeferred), MAX_DEFERRAL_MS)
        return Effect.void
      }),
    withNextWrite(write) {
      unfenced = [...unfenced, write]
    },
    close: Effect.suspend(() => {
      isClosed = true
      return Effect.andThen(
        commitOrDrop(RECORDING_PROGRESS, () => changes, storeDeferred),
        commitUnfenced,
      )
    }),
  }
})
