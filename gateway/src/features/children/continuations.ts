/** The later turns that a turn gives rise to in its own conversation: a result, a handoff or a follow-up. */
import { Envelope, type Mandate } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { z } from 'zod'
import { continuationOf } from '../../core/intake/continuation.ts'
import { intake } from '../../core/intake/intake.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'

const Sequel = z.object({ turn: z.object({ id: z.uuid(), conversationId: z.uuid() }), envelope: Envelope })

export const startContinuation: Job<z.infer<typeof Sequel>> = defineJob(
  'sequel',
  Sequel,
  async (tx, workspaceId, { turn: ref, envelope }, config) => {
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
  /** By default the turn's own: a turn with a payer leaves no children behind, and its sequels must not either. */
  payer?: Mandate['payer']
}

export function sendContinuation(
  conversation: LockedConversation,
  turn: TurnRow,
  later: Later,
): Promise<void> {
  const { source, text, delayMs, payer = turn.mandate.payer } = later
  const { mandate, ...rest } = continuationOf(turn, source, text)
  const { id, conversationId, workspaceId } = turn
  const envelope = { ...rest, mandate: { ...mandate, payer } }
  return startContinuation.send(
    conversation,
    workspaceId,
    { turn: { id, conversationId }, envelope },
    delayMs,
  )
}
