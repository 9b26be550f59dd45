/**
 * Starts the continuations of a turn: later turns in the same conversation, for a child's result, a handoff or a
 * follow-up. A continuation is dropped if its turn was cancelled, or if the conversation has started afresh (`/new`)
 * since.
 */
import { type Envelope, type Mark, mergeMarks } from '@turnkeep/contracts'
import type { ConversationRow, TurnRow } from '@turnkeep/db'
import { decodeEnvelope, encodeEnvelope, lockOpenTurns, readAction } from '@turnkeep/db'
import { z } from 'zod'
import type { HookRegistration } from '../../core/hooks.ts'
import {
  continuationOf,
  continueConversation,
  EnvelopePayload,
  inheritedFrom,
} from '../../core/intake/continuation.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { readCopiesAround, recordQuotes } from '../../core/transcript/copies.ts'
import { changeTurn, type LockedConversation, turnEnded } from '../../core/turns/locked-conversation.ts'

export const ContinuationPayload = z.object({
  turn: z.object({ id: z.uuid(), conversationId: z.uuid() }),
  envelope: EnvelopePayload,
})

/** `sequel` is the stored word for a continuation. */
export const startContinuation: Job<z.infer<typeof ContinuationPayload>> = defineJob(
  'sequel',
  ContinuationPayload,
  async (tx, workspaceId, { turn: ref, envelope: stored }, config) => {
    const envelope = decodeEnvelope(stored)
    const from = await changeTurn(tx, { ...ref, workspaceId }, async (conversation, turn) => {
      const whyUnwanted = whyNotContinued(conversation.row, turn)
      if (!whyUnwanted) await recordQuotesOfFollowUp(conversation, envelope)
      return { turnId: turn.id, whyUnwanted }
    })
    if (from) await continueConversation(tx, envelope, config, from)
  },
)

/** A compaction may have taken the memories that a note quotes out of the history. Only those in it can be withheld. */
async function recordQuotesOfFollowUp(
  conversation: LockedConversation,
  { source: { name, id }, content }: Envelope,
): Promise<void> {
  if (name !== 'follow-up' || !id) return
  const { db, row } = conversation
  const { turnId, resultSeq } = await readAction(db, { id, workspaceId: row.workspaceId })
  if (resultSeq !== null && resultSeq <= row.historyAfter)
    recordQuotes(conversation, turnId, content.text, await readCopiesAround(db, row, resultSeq))
}

/** Why the turn's continuations start no turn, as a clause that follows "because". Undefined if they do. */
export function whyNotContinued(
  { freshAfter, surface }: ConversationRow,
  { status, firstSeq }: TurnRow,
): string | undefined {
  if (status === 'cancelled') return 'its turn was cancelled'
  // A heartbeat's conversation starts afresh by itself after every run, which is no reason to drop a continuation.
  return firstSeq <= freshAfter && surface !== 'heartbeat' ? 'the conversation has started afresh' : undefined
}

/** A continuation that arrived while its turn was still open has a queued turn by now. That is cancelled with it. */
export const cancelQueuedContinuations: HookRegistration = turnEnded.on(async (conversation, turn) => {
  if (turn.status !== 'cancelled' || turn.steps === 0) return
  // Last turn first, so that no turn is enqueued only to be cancelled.
  for (const queued of (await lockOpenTurns(conversation.db, conversation.row)).toReversed()) {
    if (queued.origin.kind === 'continuation' && queued.origin.turnId === turn.id)
      await conversation.move(queued, { type: 'cancelled', reason: 'parent', by: turn.authority.principal })
  }
})

export interface Continuation {
  source: { name: 'child' | 'handoff' | 'follow-up'; id: string }
  text: string
  delayMs?: number
  /** Of a text that comes from another conversation. */
  mark?: Mark
}

export function sendContinuation(
  conversation: LockedConversation,
  turn: TurnRow,
  { source, text, delayMs, mark }: Continuation,
): Promise<void> {
  const { id, conversationId, workspaceId } = turn
  const { lineage } = inheritedFrom(turn, conversation.row)
  const followsChildResult = source.name === 'child' || turn.lineage.followsChildResult
  const envelope = encodeEnvelope({
    ...continuationOf(turn, source, text),
    origin: { kind: 'continuation', cause: source.name, turnId: id },
    lineage: { ...lineage, followsChildResult, mark: mergeMarks(lineage.mark, mark) },
  })
  return startContinuation.send(
    conversation,
    workspaceId,
    { turn: { id, conversationId }, envelope },
    delayMs,
  )
}
