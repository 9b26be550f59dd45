/** Reads for the views that show a person one turn's timeline, or a tree of conversations. */
import type { EventType, Spent, Timeline, TranscriptEvent, TurnStatus } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { isReserved } from './calls.ts'
import { OPENING_LENGTH } from './conversation-list.ts'
import type { ConversationRow } from './conversations.ts'
import { type EventRow, toEvent } from './events.ts'
import { estimatedTokens } from './spending.ts'
import type { TurnRow } from './turns.ts'

const MAX_MESSAGES = 20
const MESSAGE_LENGTH = 10_000

function spentBy(calls: RawBuilder<unknown>): RawBuilder<Spent> {
  return sql`(
    select jsonb_build_object('calls', count(*), 'inputTokens', coalesce(sum(input_tokens), 0),
      'outputTokens', coalesce(sum(output_tokens), 0), 'cacheReadTokens', coalesce(sum(cache_read_tokens), 0),
      'cost', sum(cost), 'estimatedTokens', ${estimatedTokens})
    from turnkeep.calls where not ${isReserved} and ${calls})`
}

const spentByTurn = spentBy(sql`calls.conversation_id = turns.conversation_id and calls.turn_id = turns.id`)

function openingAt(conversationId: RawBuilder<unknown>, seq: RawBuilder<unknown>): RawBuilder<string> {
  return sql`coalesce((
    select left(data->>'text', ${OPENING_LENGTH}) from turnkeep.events
    where events.conversation_id = ${conversationId} and seq >= ${seq} and type = 'message.user'
    order by seq limit 1), '')`
}

export function outlineTurns(
  db: Sql,
  workspaceId: string,
  ids: readonly string[],
): Promise<{ id: string; opening: string; spent: Spent }[]> {
  return db
    .selectFrom('turns')
    .select([
      'id',
      openingAt(sql`turns.conversation_id`, sql`turns.first_seq`).as('opening'),
      spentByTurn.as('spent'),
    ])
    .where('workspaceId', '=', workspaceId)
    .where(sql<SqlBool>`id = any(${ids}::uuid[])`)
    .execute()
}

export function sumTurn(db: Sql, { id, workspaceId }: Ref): Promise<Pick<Timeline, 'spent' | 'spentForIt'>> {
  return db
    .selectFrom('turns')
    .select([spentByTurn.as('spent'), spentBy(sql`calls.payer_id = turns.id`).as('spentForIt')])
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirstOrThrow()
}

function eventsOf({ id, workspaceId, conversationId, firstSeq }: TurnRow): RawBuilder<unknown> {
  return sql`turnkeep.events where conversation_id = ${conversationId} and workspace_id = ${workspaceId}
    and seq >= ${firstSeq} and turn_id = ${id}`
}

export async function readTurnEvents(
  db: Sql,
  turn: TurnRow,
  types: readonly EventType[],
): Promise<TranscriptEvent[]> {
  const { rows } = await sql<EventRow>`
    select seq, type, turn_id, at, data from ${eventsOf(turn)} and type = any(${types}) order by seq`.execute(
    db,
  )
  return rows.map(toEvent)
}

export async function readResponseSeqs(db: Sql, turn: TurnRow): Promise<number[]> {
  const { rows } = await sql<{ seq: number }>`
    select seq from ${eventsOf(turn)} and type = 'model.response' order by seq`.execute(db)
  return rows.map(({ seq }) => seq)
}

/** The messages that were sent to the turn, and those in `taken`, which came from turns that merged into it. */
export async function readTurnMessages(
  db: Sql,
  { id, workspaceId, conversationId, firstSeq }: TurnRow,
  taken: readonly number[],
): Promise<Timeline['messages']> {
  const { rows } = await sql<Timeline['messages'][number]>`
    select seq, data->'sender' as sender, left(data->>'text', ${MESSAGE_LENGTH}) as text, (
      select coalesce(later.data->>'reason', 'replaced') from turnkeep.events as later
      where later.conversation_id = ${conversationId} and later.seq > events.seq and later.turn_id = events.turn_id
        and events.seq = case later.type when 'message.user' then (later.data->>'replaces')::integer
          when 'message.withdrawn' then (later.data->>'message')::integer end
      limit 1) as dropped
    from turnkeep.events
    where conversation_id = ${conversationId} and workspace_id = ${workspaceId} and seq >= ${firstSeq}
      and type = 'message.user' and (turn_id = ${id} or seq = any(${taken}::integer[]))
    order by seq limit ${MAX_MESSAGES}`.execute(db)
  return rows
}

/**
 * The last event that a checkpoint had replaced, at the time when the transcript ended at `seq`. 0 if there was none.
 */
export async function historyAfterAt(db: Sql, { id, workspaceId }: Ref, seq: number): Promise<number> {
  const { rows } = await sql<{ through: number }>`
    select (data->>'through')::integer as through from turnkeep.events
    where conversation_id = ${id} and workspace_id = ${workspaceId} and seq <= ${seq} and type = 'state.checkpoint'
    order by seq desc limit 1`.execute(db)
  return rows[0]?.through ?? 0
}

export type RelativeRow = ConversationRow & { opening: string; status: TurnStatus | null; spent: Spent }

/** The root of the tree that a conversation is in, and then its descendants, newest first, within `visibility`. */
export function readTree(
  db: Sql,
  visibility: Visibility,
  { id }: Ref,
  limit: number,
): Promise<RelativeRow[]> {
  const status = sql<TurnStatus | null>`(
    select status from turnkeep.turns where conversation_id = conversations.id order by first_seq desc limit 1)`
  const inTree = sql<SqlBool>`conversations.id = any(array(
    with recursive above as (
      select id, parent_id from turnkeep.conversations where id = ${id}
      union all select up.id, up.parent_id from turnkeep.conversations as up join above on up.id = above.parent_id
    ), below as (
      select id from above where parent_id is null
      union all select down.id from turnkeep.conversations as down join below on down.parent_id = below.id
    )
    select id from below))`
  return db
    .selectFrom('conversations')
    .selectAll()
    .select([
      openingAt(sql`conversations.id`, sql`1`).as('opening'),
      status.as('status'),
      spentBy(sql`calls.conversation_id = conversations.id`).as('spent'),
    ])
    .where(inTree)
    .where(visibleRows(visibility, 'conversations'))
    .orderBy(sql`parent_id is not null`)
    .orderBy('createdAt', 'desc')
    .limit(limit)
    .execute()
}
