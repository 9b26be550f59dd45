/**
 * A transaction locks only one conversation, so a turn elsewhere is cancelled by a job, a moment later. Nothing may
 * start in that moment. So a stop is recorded in the transaction that acknowledges it, and each start of a tool or a
 * model call looks for a stop of its own turn and of every turn above it.
 */
import { Principal } from '@turnkeep/contracts'
import type { Sql, TurnRow } from '@turnkeep/db'
import { deleteTurnStop, findTurnStops, insertTurnStop } from '@turnkeep/db'
import { z } from 'zod'
import type { Transaction } from '../database/store.ts'
import { defineJob, type Job } from '../jobs/job.ts'
import { changeTurn } from './locked-conversation.ts'
import type { Cause } from './transitions.ts'

const Cancel = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  reason: z.enum(['requested', 'parent', 'timeout']),
  by: Principal,
})
type Cancel = z.infer<typeof Cancel>

export type Cancellation = Extract<Cause, { type: 'cancelled' }>

/** The job that cancels a turn of another conversation. A turn that has ended by then stays as it is. */
export const cancelTurn: Job<Cancel> = defineJob(
  'cancel',
  Cancel,
  (tx, workspaceId, { reason, by, ...turn }) =>
    changeTurn(tx, { ...turn, workspaceId }, async (conversation, row) => {
      await conversation.move(row, { type: 'cancelled', reason, by })
      await deleteTurnStop(conversation.buffered, row)
    }),
)

/** Stops a turn of another conversation, with all its children. From the commit of `tx`, none of them starts anything. */
export async function stopTurn(tx: Transaction, workspaceId: string, cancel: Cancel): Promise<void> {
  const { id: turnId, reason, by: stoppedBy } = cancel
  await insertTurnStop(tx.buffered, workspaceId, { turnId, reason, stoppedBy })
  await cancelTurn.send(tx, workspaceId, cancel)
}

/** How the turn must be cancelled, if it or a turn above it has been stopped. */
export async function findStopAbove(db: Sql, turn: TurnRow): Promise<Cancellation | undefined> {
  // Whoever stops such a turn has the lock on its conversation, and cancels it there and then.
  if (turn.origin.kind === 'message' || turn.origin.kind === 'continuation') return undefined
  const ids = [turn.id, ...turn.lineage.ancestors.map(({ turnId }) => turnId)]
  const stops = await findTurnStops(db, turn.workspaceId, ids)
  const stop = stops.find(({ turnId }) => turnId === turn.id) ?? stops[0]
  return (
    stop && {
      type: 'cancelled',
      reason: stop.turnId === turn.id ? stop.reason : 'parent',
      by: stop.stoppedBy,
    }
  )
}
