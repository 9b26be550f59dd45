/** Reads what a turn said next after one of its messages: its reply, or a question. */
import type { Audience, Mark, Principal, TurnError, TurnStatus } from '@turnkeep/contracts'
import { sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import { type Visibility, visibleRows } from '../visibility.ts'

export interface MessageOfTurn {
  turnId: string
  seq: number
}

export interface StoredReply extends MessageOfTurn {
  conversationId: string
  workspaceId: string
  audience: Audience
  mark: Mark | null
  freshAfter: number
  /** The conversation's agent. */
  agent: string
  /** Who asked for the turn. */
  principal: Principal
  status: TurnStatus
  error: TurnError | null
  hasSchema: boolean
  /** When the message arrived. */
  createdAt: Date
  /** Null, like `text`, if the turn has said nothing since the message. */
  replySeq: number | null
  /** For a reply that was cut off, only what the model wrote, without Turnkeep's note on that. */
  text: string | null
  /** The answers that a question suggests. */
  options: string[]
  isQuestion: boolean
  /** It is a question that has no answer yet, and its turn has not ended. */
  isOpenQuestion: boolean
  /** How the last model call before the reply ended. */
  finish: string | null
}

/** Leaves out any pair that is not a turn and one of its messages. */
export async function findReplies(
  db: Sql,
  visibility: Visibility,
  messages: readonly MessageOfTurn[],
): Promise<StoredReply[]> {
  const visible = db
    .selectFrom('conversations')
    .selectAll()
    .where('expired', 'is', false)
    .where(visibleRows(visibility, 'conversations'))
  const ofTurn = sql`turnkeep.events where conversation_id = turns.conversation_id and turn_id = turns.id`
  const { rows } = await sql<StoredReply>`
    select turns.id as turn_id, message.seq, turns.conversation_id, turns.workspace_id, turns.status, turns.error,
      turns.principal, turns.output_schema is not null as has_schema, message.at as created_at,
      visible.audience, visible.mark, visible.fresh_after, visible.agent,
      reply.seq as reply_seq, coalesce(reply.data->'options', '[]') as options, step.data->>'finish' as finish,
      case when step.data->>'finish' = 'length' and reply.type = 'message.assistant' and turns.output_schema is null
        then step.data->>'text' else reply.data->>'text' end as text,
      coalesce(reply.type = 'question.asked', false) as is_question,
      turns.ended_at is null and exists (
        select from turnkeep.actions where id = (reply.data->>'actionId')::uuid and status = 'waiting'
      ) as is_open_question
    from unnest(${messages.map(({ turnId }) => turnId)}::uuid[], ${messages.map(({ seq }) => seq)}::integer[])
      as wanted (turn_id, seq)
    join turnkeep.turns on turns.id = wanted.turn_id
    join ${visible} as visible on visible.id = turns.conversation_id
    cross join lateral (select seq, at from ${ofTurn} and seq = wanted.seq and type = 'message.user') as message
    left join lateral (
      -- The search stops at the end of a turn that said nothing, and does not read the rest of the transcript.
      select seq, type, data from ${ofTurn} and seq > message.seq
        and type in ('message.assistant', 'question.asked', 'turn.failed', 'turn.cancelled', 'turn.merged')
      order by seq limit 1
    ) as reply on reply.type in ('message.assistant', 'question.asked')
    left join lateral (
      select data from ${ofTurn} and seq between message.seq and reply.seq and type = 'model.response'
      order by seq desc limit 1
    ) as step on true`.execute(db)
  return rows
}

/** Whether this agent has handed the conversation to another. */
export async function hasHandedOff(db: Sql, { id, workspaceId }: Ref, agent: string): Promise<boolean> {
  const { rows } = await sql`
    select from turnkeep.events where conversation_id = ${id} and workspace_id = ${workspaceId}
      and type = 'conversation.handoff' and data->>'from' = ${agent} limit 1`.execute(db)
  return rows.length > 0
}

/** The first message after the event `seq` that a person or a program sent. `id` is the one that its sender gave it. */
export async function findNextMessage(
  db: Sql,
  { id, workspaceId }: Ref,
  seq: number,
): Promise<{ id: string | null } | undefined> {
  const { rows } = await sql<{ id: string | null }>`
    select data->>'id' as id from turnkeep.events
    where conversation_id = ${id} and workspace_id = ${workspaceId} and seq > ${seq}
      and type = 'message.user' and not data ? 'source'
    order by seq limit 1`.execute(db)
  return rows[0]
}
