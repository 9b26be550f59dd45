/** What a client is told of a turn. It holds only what every role that sees the conversation may read. */
import { type EventType, type TranscriptEvent, TurnError, TurnStatus, TurnWait } from '@turnkeep/contracts'
import { readOpenTurns, readTurnEvents } from '@turnkeep/db'
import { Effect } from 'effect'
import { z } from 'zod'
import type { Caller } from '../../access/caller.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { readTurn, toTurn } from '../../core/feed/turns.ts'

export const TurnReport = z.object({
  turnId: z.string(),
  conversationId: z.string(),
  status: TurnStatus,
  reply: z.string().optional(),
  error: TurnError.optional(),
  behind: z.string().optional().describe('The earlier turn that this one is queued behind, which waits.'),
  waitingFor: TurnWait.optional(),
  approvals: z.array(z.object({ id: z.string(), tool: z.string() })).optional(),
  question: z.object({ text: z.string(), options: z.array(z.string()) }).optional(),
  connection: z.object({ source: z.string(), isShared: z.boolean() }).optional(),
})
export type TurnReport = z.infer<typeof TurnReport>

type Needs = Pick<TurnReport, 'approvals' | 'question' | 'connection'>

const EVENTS_OF_WAITS: readonly EventType[] = [
  'approval.requested',
  'approval.closed',
  'question.asked',
  'connection.requested',
  'action.ended',
  'connection.closed',
]

/** The requests to people among a turn's events that are still open. */
function needsIn(events: readonly TranscriptEvent[]): Needs {
  const approvals = new Map<string, { id: string; tool: string }>()
  const byAction = new Map<string, Needs>()
  for (const { type, data } of events) {
    if (type === 'approval.requested')
      approvals.set(data.approvalId, { id: data.approvalId, tool: data.tool })
    else if (type === 'approval.closed') approvals.delete(data.approvalId)
    else if (type === 'question.asked')
      byAction.set(data.actionId, { question: { text: data.text, options: data.options } })
    else if (type === 'connection.requested')
      byAction.set(data.actionId, { connection: { source: data.source, isShared: data.personId === null } })
    else if (type === 'action.ended' || type === 'connection.closed') byAction.delete(data.actionId)
  }
  return Object.assign(approvals.size > 0 ? { approvals: [...approvals.values()] } : {}, ...byAction.values())
}

export function needsPerson({ waitingFor }: TurnReport): boolean {
  return waitingFor === 'approval' || waitingFor === 'answer' || waitingFor === 'connection'
}

/** A queued turn reports what the turn before it waits for. */
export const readReport: (caller: Caller, id: string) => Api<TurnReport> = Effect.fnUntraced(
  function* (caller, id) {
    const turn = yield* readTurn(caller, id)
    const { id: turnId, conversationId, status, reply, error } = turn
    const report = {
      turnId,
      conversationId,
      status,
      ...(reply !== null && { reply }),
      ...(error && { error }),
    }
    const [first] = status === 'queued' ? yield* query((db) => readOpenTurns(db, conversationId)) : []
    const live = first && first.id !== turnId ? yield* readTurn(caller, first.id) : turn
    const { waitingFor } = toTurn(live)
    if (live.status !== 'waiting' || waitingFor === null) return report
    const events = yield* query((db) => readTurnEvents(db, live, EVENTS_OF_WAITS))
    return { ...report, ...(live !== turn && { behind: live.id }), waitingFor, ...needsIn(events) }
  },
)
