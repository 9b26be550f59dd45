import { hasEnded, type Turn } from '@turnkeep/contracts'
import { findTurn, type TurnRow, type TurnWithReply } from '@turnkeep/db'
import { Effect, Latch } from 'effect'
import { type Caller, reachOf } from '../access/caller.ts'
import { Watch } from '../conversations/watch.ts'
import { notFound } from '../refusal.ts'
import { persistently, query, type Store, type StoreError } from '../store.ts'

export function toTurn(row: TurnRow & { reply: string | null }): Turn {
  const { id, conversationId, status, waitingFor, reply, error, mergedInto, principal, attempt } = row
  const times = { createdAt: row.createdAt.toISOString(), endedAt: row.endedAt?.toISOString() ?? null }
  return { id, conversationId, status, waitingFor, reply, error, mergedInto, principal, attempt, ...times }
}

/** The turn, if the caller may see it. */
export function readTurn(caller: Caller, id: string): Effect.Effect<TurnWithReply, StoreError, Store> {
  return query((db) => findTurn(db, reachOf(caller), id)).pipe(
    Effect.flatMap((turn) => (turn ? Effect.succeed(turn) : notFound('turn', id))),
  )
}

/** Whether the turn has ended, or needs a person before it can go on. */
export function isAtRest(turn: TurnRow): boolean {
  return hasEnded(turn.status) || turn.waitingFor === 'approval' || turn.waitingFor === 'answer'
}

export const awaitRest: (
  caller: Caller,
  turn: Pick<TurnRow, 'id' | 'conversationId'>,
) => Effect.Effect<TurnWithReply, StoreError, Store | Watch> = Effect.fnUntraced(function* (
  caller,
  { id, conversationId },
) {
  const grown = Latch.makeUnsafe()
  yield* (yield* Watch).onGrowth(conversationId, () => grown.openUnsafe())
  while (true) {
    grown.closeUnsafe()
    const turn = yield* persistently(readTurn(caller, id))
    if (isAtRest(turn)) return turn
    yield* grown.await
  }
}, Effect.scoped)
