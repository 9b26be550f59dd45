/** The conversation's own turns that nobody typed, such as those for a child's result or a signal, as background work. */
import type { TurnRow } from '@turnkeep/db'
import { lockTurn, outlineTurns, readOpenTurns } from '@turnkeep/db'
import type { HookRegistration } from '../../core/hooks.ts'
import type { Stopping } from './work.ts'
import { backgroundWorkFinding } from './work.ts'

/** Reads each turn again, since cancelling one can cancel others. The last goes first, so that none is enqueued in vain. */
export async function cancelTurns({ conversation, by }: Stopping, turns: readonly TurnRow[]): Promise<void> {
  for (const ref of turns.toReversed()) {
    const turn = await lockTurn(conversation.db, ref)
    if (turn) await conversation.move(turn, { type: 'cancelled', reason: 'requested', by: by.principal })
  }
}

export const findUntypedTurns: HookRegistration = backgroundWorkFinding.on(async ({ db, row }) => {
  // A child's own turn is its parent's work.
  const open = row.surface === 'child' ? [] : await readOpenTurns(db, row.id)
  const turns = open.filter(({ lineage }) => lineage.hops > 0)
  const outlines = await outlineTurns(
    db,
    row.workspaceId,
    turns.map(({ id }) => id),
  )
  const keyOf = ({ id }: TurnRow): string => `turn ${id}`
  return {
    work: turns.map((turn) => ({
      ...turn,
      kind: 'turn',
      key: keyOf(turn),
      targetId: turn.id,
      description: outlines.find(({ id }) => id === turn.id)?.opening ?? '',
    })),
    stop: (stopping, isChosen) =>
      cancelTurns(
        stopping,
        turns.filter((turn) => isChosen(keyOf(turn))),
      ),
  }
})
