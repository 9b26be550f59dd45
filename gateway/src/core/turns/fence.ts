/**
 * The fence keeps a process that has lost its turn from changing anything. Every write of a running turn locks the
 * turn's row, and goes ahead only if the row still has the writer's attempt number.
 */
import type { Sql, TurnRef, TurnRow } from '@turnkeep/db'
import { lockConversation, lockOpenTurns } from '@turnkeep/db'
import { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { StoreServices } from '../database/store.ts'
import { retryWhileUnavailable, transaction } from '../database/store.ts'
import type { LockedConversation } from './locked-conversation.ts'
import { changeConversation } from './locked-conversation.ts'

/** Whether `attempt` still owns the turn. The row must be locked, or a takeover could be under way unseen. */
export function isOwnedBy(turn: TurnRow, { attempt }: TurnRef): boolean {
  return turn.status === 'running' && turn.attempt === attempt
}

/** A write of a turn. `read` fetches what the write must know, in the round trip that takes the locks. */
export type FencedWrite<A, Known> = [
  write: (conversation: LockedConversation, turn: TurnRow, known: Known) => Promise<A>,
  read?: (db: Sql) => Promise<Known>,
]

/**
 * Makes one write, if this attempt still owns the turn. It waits out an absent database and tries again, so `write`
 * must be safe to repeat: the try before may have committed.
 */
export function fenced<A, Known = undefined>(
  owner: TurnRef,
  ...[write, read]: FencedWrite<A, Known>
): Effect.Effect<A, TurnLost, StoreServices> {
  const ref = { id: owner.conversationId, workspaceId: owner.workspaceId }
  const attempt = transaction(async (tx) => {
    // The statements run in this order. A running turn is always its conversation's first open one.
    const [row, [turn, next], known] = await Promise.all([
      lockConversation(tx.db, ref),
      lockOpenTurns(tx.db, ref, 2),
      read?.(tx.db),
    ])
    if (!row || turn?.id !== owner.id || !isOwnedBy(turn, owner)) return undefined
    const work = (conversation: LockedConversation): Promise<A> => write(conversation, turn, known as Known)
    return { value: await changeConversation(tx, row, work, next ? undefined : turn.id) }
  })
  return Effect.flatMap(retryWhileUnavailable(attempt), (result) =>
    result ? Effect.succeed(result.value) : new TurnLost(),
  )
}
