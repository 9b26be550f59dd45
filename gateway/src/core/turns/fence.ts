import { lockConversation, lockOpenTurns, type Sql, type TurnRef, type TurnRow } from '@turnkeep/db'
import { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { retryWhileUnavailable, type Store, transaction } from '../database/store.ts'
import type { Hints } from '../hints/hints.ts'
import { changeConversation, type LockedConversation } from './locked-conversation.ts'

/** Whether `attempt` still holds the turn. The row must be locked, or a takeover could be under way unseen. */
export function isOwnedBy(turn: TurnRow, { attempt }: TurnRef): boolean {
  return turn.status === 'running' && turn.attempt === attempt
}

/** A write of a turn, and what it needs to know, which is read in the round trip that takes the locks. */
export type FencedWrite<A, Known> = [
  write: (conversation: LockedConversation, turn: TurnRow, known: Known) => Promise<A>,
  read?: (db: Sql) => Promise<Known>,
]

/**
 * One write of a turn, made only if this attempt still holds it. An owner works on until it is really
 * fenced, so this waits out the database, and `write` must be safe to repeat.
 */
export function fenced<A, Known = undefined>(
  owner: TurnRef,
  ...[write, read]: FencedWrite<A, Known>
): Effect.Effect<A, TurnLost, Store | Hints> {
  const ref = { id: owner.conversationId, workspaceId: owner.workspaceId }
  const attempt = transaction(async (tx) => {
    // They run in this order. A turn that is running is the first open one.
    const [row, [turn, next], known] = await Promise.all([
      lockConversation(tx.db, ref),
      lockOpenTurns(tx.db, ref, 2),
      read?.(tx.db),
    ])
    if (!row || turn?.id !== owner.id || !isOwnedBy(turn, owner)) return undefined
    const work = (conversation: LockedConversation): Promise<A> => write(conversation, turn, known as Known)
    return { value: await changeConversation(tx, row, work, next ? undefined : turn.id) }
  })
  return Effect.flatMap(retryWhileUnavailable(attempt), (held) =>
    held ? Effect.succeed(held.value) : new TurnLost(),
  )
}
