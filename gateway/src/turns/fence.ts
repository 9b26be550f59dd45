import type { TurnRef, TurnRow } from '@turnkeep/db'
import { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { changeTurn, type LockedConversation } from '../conversations/locked.ts'
import type { Hints } from '../hints/hints.ts'
import { persistently, type Store, transaction } from '../store.ts'

/** Whether `attempt` still holds the turn. The row must be locked, or a takeover could be under way unseen. */
export function isHeldBy(turn: TurnRow, { attempt }: TurnRef): boolean {
  return turn.status === 'running' && turn.attempt === attempt
}

/**
 * One write of a turn, made only if this attempt still holds it. An owner works on until it is really
 * fenced, so this waits out the database, and `write` must be safe to repeat.
 */
export function fenced<A>(
  owner: TurnRef,
  write: (conversation: LockedConversation, turn: TurnRow) => Promise<A>,
): Effect.Effect<A, TurnLost, Store | Hints> {
  const attempt = transaction((unit) =>
    changeTurn(unit, owner, async (conversation, turn) =>
      isHeldBy(turn, owner) ? { value: await write(conversation, turn) } : undefined,
    ),
  )
  return Effect.flatMap(persistently(attempt), (held) => (held ? Effect.succeed(held.value) : new TurnLost()))
}
