/**
 * Starts the continuations of a turn: later turns in the same conversation, for a child's result, a handoff or a
 * follow-up. A continuation is dropped if its turn was cancelled, or if the conversation has started afresh (`/new`)
 * since.
 */
import type { Lineage } from '@turnkeep/contracts'
import { NO_LINEAGE } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { decodeEnvelope, encodeEnvelope } from '@turnkeep/db'
import { z } from 'zod'
import { continuationOf, EnvelopePayload } from '../../core/intake/continuation.ts'
import { intake } from '../../core/intake/intake.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'

const ContinuationPayload = z.object({
  turn: z.object({ id: z.uuid(), conversationId: z.uuid() }),
  envelope: EnvelopePayload,
})

/** `sequel`, in the job's name and in the notice's code, is the stored word for a continuation. */
export const startContinuation: Job<z.infer<typeof ContinuationPayload>> = defineJob(
  'sequel',
  ContinuationPayload,
  async (tx, workspaceId, { turn: ref, envelope: stored }, config) => {
    const envelope = decodeEnvelope(stored)
    const isWanted = await changeTurn(tx, { ...ref, workspaceId }, async ({ row, append }, turn) => {
      const isCancelled = turn.status === 'cancelled'
      // A heartbeat's conversation starts afresh by itself after every run, which is no reason to drop a continuation.
      const isBeforeFreshStart = turn.firstSeq <= row.freshAfter && row.surface !== 'heartbeat'
      if (!isCancelled && !isBeforeFreshStart) return true
      const why = isCancelled ? 'its turn was cancelled' : 'the conversation has started afresh'
      const what = envelope.source.name === 'child' ? 'child’s outcome' : envelope.source.name
      const text = `A ${what} starts no turn, because ${why}.`
      append({ type: 'notice', turnId: turn.id, data: { code: 'sequel_dropped', text } })
      return false
    })
    if (isWanted) await intake(tx, envelope, config)
  },
)

export interface Continuation {
  source: { name: 'child' | 'handoff' | 'follow-up'; id: string }
  text: string
  delayMs?: number
  /**
   * The turn whose budget the continuation draws on. By default that is the payer of the turn itself: a turn with a
   * payer may not start background children, and its continuations must not either.
   */
  payer?: Lineage['payer']
}

export function sendContinuation(
  conversation: LockedConversation,
  turn: TurnRow,
  continuation: Continuation,
): Promise<void> {
  const { source, text, delayMs, payer = turn.lineage.payer } = continuation
  const { lineage = NO_LINEAGE, ...rest } = continuationOf(turn, source, text)
  const { id, conversationId, workspaceId } = turn
  const envelope = encodeEnvelope({
    ...rest,
    origin: { kind: 'continuation', cause: source.name },
    lineage: { ...lineage, payer },
  })
  return startContinuation.send(
    conversation,
    workspaceId,
    { turn: { id, conversationId }, envelope },
    delayMs,
  )
}
