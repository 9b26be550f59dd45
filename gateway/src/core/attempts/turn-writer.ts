/** The way in which one attempt writes. Every change to its turn and conversation passes the fence. */
import type { ClaimedTurn } from '@turnkeep/db'
import type { TurnLost } from '@turnkeep/runtime'
import { Effect, Schedule } from 'effect'
import type { StoreServices, Transaction } from '../database/store.ts'
import { transaction } from '../database/store.ts'
import { NodeStatus } from '../node/node.ts'
import { logFailures } from '../node/worker.ts'
import type { FencedWrite } from '../turns/fence.ts'
import { fenced } from '../turns/fence.ts'

/** Records what the attempt itself did, which stays true if it loses its turn. It must be safe to repeat. */
type DeferredWrite = (tx: Transaction) => Promise<void>

const FLUSH_RETRY_MS = 250

export interface TurnWriter {
  readonly turn: ClaimedTurn
  write<A, Known = undefined>(...write: FencedWrite<A, Known>): Effect.Effect<A, TurnLost>
  /** Saves a commit: `write` runs first in the attempt's next write, or in `flush`. It is lost with the process. */
  withNextWrite(write: DeferredWrite): void
  /** Commits the deferred writes, if there are any, with no fence. It waits for the database unless the node is stopping. */
  readonly flush: Effect.Effect<void>
}

export const openTurnWriter = Effect.fnUntraced(function* (
  turn: ClaimedTurn,
): Effect.fn.Return<TurnWriter, never, StoreServices | NodeStatus> {
  const withServices = Effect.provideContext(yield* Effect.context<StoreServices>())
  const { stopping } = yield* NodeStatus
  let deferred: DeferredWrite[] = []
  const flush = Effect.suspend(() => {
    const writes = deferred.splice(0)
    if (writes.length === 0) return Effect.void
    const commit = transaction(async (tx) => {
      for (const write of writes) await write(tx)
    })
    const untilStored = Effect.retry(commit, {
      schedule: Schedule.spaced(FLUSH_RETRY_MS),
      while: (error) => error._tag === 'DatabaseUnavailable' && !error.timedOut && !stopping.isOpen(),
    })
    return logFailures('Recording what a model call used', untilStored)
  })
  return {
    turn,
    flush: Effect.uninterruptible(withServices(flush)),
    withNextWrite: (write) => void deferred.push(write),
    write: Effect.fnUntraced(function* (work, read) {
      const included = [...deferred]
      const result = yield* fenced(
        turn,
        async (conversation, row, known) => {
          for (const write of included) await write(conversation)
          return work(conversation, row, known)
        },
        read,
      )
      deferred = deferred.filter((write) => !included.includes(write))
      return result
    }, withServices),
  }
})
