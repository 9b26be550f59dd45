/** The later turns that a turn gives rise to in its own conversation: a result, a handoff or a follow-up. */
import type { Lineage } from '@turnkeep/contracts'
import { NO_LINEAGE } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { decodeEnvelope, encodeEnvelope } from '@turnkeep/db'
import { z } from 'zod'
import { continuationOf, EnvelopePayload } from '../../core/intake/continuation.ts'
import { intake } from '../../core/intake/intake.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'

const Continuation = z.object({
  turn: z.object({ id: z.uuid(), conversationId: z.uuid() }),
  envelope: EnvelopePayload,
})

export const startContinuation: Job<z.infer<typeof Continuation>> = defineJob(
  'sequel',
  Continuation,
  async (tx, workspaceId, { turn: ref, envelope: stored }, config) => {
    const envelope = decodeEnvelope(stored)
    const isWanted = await changeTurn(tx, { ...ref, workspaceId }, async ({ row, append }, turn) => {
      const isCancelled = turn.status === 'cancelled'
      // A heartbeat starts afresh after every beat, with nobody asking for it.
      const isDisowned = turn.firstSeq <= row.freshAfter && row.surface !== 'heartbeat'
      if (!isCancelled && !isDisowned) return true
      const why = isCancelled ? 'its turn was cancelled' : 'the conversation has started afresh'
      const what = envelope.source.name === 'child' ? 'child’s outcome' : envelope.source.name
      const text = `A ${what} starts no turn, because ${why}.`
      append({ type: 'notice', turnId: turn.id, data: { code: 'sequel_dropped', text } })
      return false
    })
    if (isWanted) await intake(tx, envelope, config)
  },
)

export interface Later {
  source: { name: 'child' | 'handoff' | 'follow-up'; id: string }
  text: string
  delayMs?: number
  /** By default the turn's own: a turn with a payer leaves no children behind, and its continuations must not either. */
  payer?: Lineage['payer']
}

export function sendContinuation(
  conversation: LockedConversation,
  turn: TurnRow,
  later: Later,
): Promise<void> {
  const { source, text, delayMs, payer = turn.lineage.payer } = later
  const { lineage = NO_LINEAGE, ...rest } = continuationOf(turn, source, text)
  const { id, conversationId, workspaceId } = turn
  const envelope = encodeEnvelope({ ...rest, lineage: { ...lineage, payer } })
  return startContinuation.send(
    conversation,
    workspaceId,
    { turn: { id, conversationId }, envelope },
    delayMs,
  )
}
