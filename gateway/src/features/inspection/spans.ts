/** Turns a turn's events, model calls and actions into the spans of its timeline. */
import type { Span, TranscriptEvent, Turn } from '@turnkeep/contracts'
import type { ActionRow, CallRow } from '@turnkeep/db'
import { toAction } from '../actions/handlers.ts'
import { toCall } from '../budgets/handlers.ts'

/**
 * The spans in which the turn was queued, running or waiting. They follow each other without a gap, from its start to
 * its end.
 */
export function phaseSpansOf(
  turn: Pick<Turn, 'createdAt' | 'endedAt'>,
  events: readonly TranscriptEvent[],
): Span[] {
  const phases: Span[] = [{ kind: 'queue', reason: null, startedAt: turn.createdAt, endedAt: null }]
  for (const { type, data, at } of events) {
    const times = { startedAt: at, endedAt: null }
    if (type === 'turn.started') phases.push({ kind: 'attempt', attempt: data.attempt, ...times })
    if (type === 'turn.requeued') phases.push({ kind: 'queue', reason: data.reason, ...times })
    if (type === 'turn.waiting') phases.push({ kind: 'wait', for: data.for, ...times })
  }
  return phases.map((phase, index) => ({ ...phase, endedAt: phases[index + 1]?.startedAt ?? turn.endedAt }))
}

/** The spans of approvals, requests to connect, children and diagnostics. */
export function eventSpansOf(events: readonly TranscriptEvent[]): Span[] {
  const closings = events.filter((event) => event.type === 'approval.closed')
  const endings = events.filter((event) => event.type === 'child.ended')
  const answers = events.filter((event) => event.type === 'connection.closed')
  return events.flatMap(({ seq, type, data, at: startedAt }): Span[] => {
    if (type === 'diagnostic') return [{ kind: 'diagnostic', ...data, startedAt, endedAt: startedAt }]
    if (type === 'approval.requested') {
      const { approvalId, tool, why } = data
      const end = closings.find((each) => each.data.approvalId === approvalId)
      const verdict = end?.data ?? ({ approvalId, status: 'pending', by: null, reason: null } as const)
      return [{ kind: 'approval', tool, why, ...verdict, startedAt, endedAt: end?.at ?? null }]
    }
    if (type === 'connection.requested') {
      const { actionId, source, personId, why } = data
      // One call may ask several times.
      const end = answers.find((each) => each.data.actionId === actionId && each.seq > seq)
      const [status, endedAt] = [end?.data.status ?? 'pending', end?.at ?? null] as const
      return [{ kind: 'connection', source, isShared: personId === null, why, status, startedAt, endedAt }]
    }
    if (type !== 'child.started') return []
    const { agent, conversationId, turnId } = data
    const end = endings.find((each) => each.data.conversationId === conversationId)
    const status = end?.data.status ?? 'running'
    return [{ kind: 'child', agent, conversationId, turnId, status, startedAt, endedAt: end?.at ?? null }]
  })
}

/** A response belongs to the last call that began before it. */
export function modelSpansOf(calls: readonly CallRow[], responseSeqs: readonly number[]): Span[] {
  const ordered = calls.toSorted((a, b) => a.afterSeq - b.afterSeq || +a.createdAt - +b.createdAt)
  const responseSeqByCall = new Map(
    responseSeqs.map((seq) => [ordered.findLast(({ afterSeq }) => afterSeq < seq), seq]),
  )
  return ordered.map((row) => ({
    kind: 'model',
    call: toCall(row),
    responseSeq: responseSeqByCall.get(row) ?? null,
    startedAt: row.createdAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  }))
}

export function toolSpanOf(row: ActionRow): Span {
  const action = toAction(row)
  return { kind: 'tool', action, startedAt: action.createdAt, endedAt: action.endedAt }
}
