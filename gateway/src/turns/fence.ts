import { lockConversation, lockOpenTurns, type Sql, type TurnRef, type TurnRow } from '@turnkeep/db'
import { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { changeConversation, type LockedConversation } from '../conversations/locked.ts'
import type { Hints } from '../hints/hints.ts'
import { persistently, type Store, transaction } from '../store.ts'

/** Whether `attempt` still holds the turn. The row must be locked, or a takeover could be under way unseen. */
export function isHeldBy(turn: TurnRow, { attempt }: TurnRef): boolean {
  return turn.status === 'running' && turn.attempt === attempt
}

/** A write of a turn, and what it needs to know, which is read in the round trip that takes the locks. */
export type FencedWrite<A, Known> = [
  write: (conversation: LockedConversation, turn: TurnRow, known: Known) => Promise<A>,
  read?: (tx: Sql) => Promise<Known>,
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
  const attempt = transaction(async (unit) => {
    // They run in this order. A turn that is running is the first open one.
    const [row, [turn, next], known] = await Promise.all([
      lockConversation(unit.tx, ref),
      lockOpenTurns(unit.tx, ref, 2),
      read?.(unit.tx),
    ])
    if (!row || turn?.id !== owner.id || !isHeldBy(turn, owner)) return undefined
    const work = (conversation: LockedConversation): Promise<A> => write(conversation, turn, known as Known)
    return { value: await changeConversation(unit, row, work, next ? undefined : turn.id) }
  })
  return Effect.flatMap(persistently(attempt), (held) => (held ? Effect.succeed(held.value) : new TurnLost()))
}
