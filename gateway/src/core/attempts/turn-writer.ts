/** The way in which one attempt writes. Every write passes the fence. */
import type { ClaimedTurn } from '@turnkeep/db'
import type { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { StoreServices } from '../database/store.ts'
import type { FencedWrite } from '../turns/fence.ts'
import { fenced } from '../turns/fence.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

type DeferredWrite = (conversation: LockedConversation) => Promise<void>

export interface TurnWriter {
  readonly turn: ClaimedTurn
  write<A, Known = undefined>(...write: FencedWrite<A, Known>): Effect.Effect<A, TurnLost>
  /** Saves a commit: `write` runs first in the attempt's next write. It must be safe to repeat, and is lost with the process. */
  withNextWrite(write: DeferredWrite): void
}

export const openTurnWriter = Effect.fnUntraced(function* (
  turn: ClaimedTurn,
): Effect.fn.Return<TurnWriter, never, StoreServices> {
  const withServices = Effect.provideContext(yield* Effect.context<StoreServices>())
  let deferred: DeferredWrite[] = []
  return {
    turn,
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
