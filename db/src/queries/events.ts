import type { ChangeSubject } from '@turnkeep/contracts'
import {
  EVENT_VERSION,
  type EventData,
  type EventType,
  type NewEvent,
  type TranscriptEvent,
} from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'

export type EventRow = NewEvent & { seq: number; at: Date }

export const toEvent = (row: EventRow): TranscriptEvent => ({ ...row, at: row.at.toISOString() })

const append = compiled(
  (
    _,
    {
      id,
      workspaceId,
      after,
      last,
      revives,
      events,
    }: Ref & Record<'after' | 'last', number> & { revives: boolean; events: string },
  ) =>
    sql<EventRow>`
    with advanced as (
      update turnkeep.conversations set last_seq = ${last}, updated_at = now(), archived = archived and ${!revives}
      where id = ${id} and workspace_id = ${workspaceId}
    )
    insert into turnkeep.events (workspace_id, conversation_id, seq, turn_id, type, version, data, size)
    select ${workspaceId}, ${id}::uuid, ${after}::integer + place, (event->>'turnId')::uuid, event->>'type',
      ${EVENT_VERSION}::smallint, event->'data', octet_length(event->>'data')
    from jsonb_array_elements(${events}::jsonb) with ordinality as batch (event, place)
    returning seq, type, turn_id, at, data`,
)

/** Appends after `lastSeq`, which the caller read under the conversation's lock. Returns the events as stored. */
export function appendEvents(
  tx: Sql,
  conversation: Ref & ChangeSubject & { lastSeq: number },
  events: readonly NewEvent[],
): Promise<TranscriptEvent[]> {
  const { id, workspaceId, lastSeq: after } = conversation
  const revives = events.some((event) => event.type === 'message.user')
  notifyChanged(tx, 'conversations', conversation)
  if (events.some(({ type }) => type.startsWith('approval.'))) notifyChanged(tx, 'approvals', conversation)
  if (events.some(({ type }) => type.startsWith('action.'))) notifyChanged(tx, 'actions', conversation)
  const last = after + events.length
  const stored = append(tx, { id, workspaceId, after, last, revives, events: toJson(events) })
  return stored.then((rows) => rows.map(toEvent))
}

/** A page ends early once its events are this large. */
const MAX_PAGE_BYTES = 2_000_000

export interface EventPage {
  events: TranscriptEvent[]
  more: boolean
}

interface PageOptions {
  limit: number
  types: readonly EventType[]
}

/** The first events in `range`, going by `order`. The page itself is always in rising order. */
async function readPage(
  db: Sql,
  { id, workspaceId }: Ref,
  { range, order, limit, types }: PageOptions & Record<'range' | 'order', RawBuilder<unknown>>,
): Promise<EventPage> {
  const { rows } = await sql<EventRow & { more: boolean }>`
    select seq, type, turn_id, at, data, more from (
      select *, sum(size) over earlier - size as bytes_before, row_number() over earlier as place,
        lead(seq) over earlier is not null as more
      from (
        select * from turnkeep.events
        where conversation_id = ${id} and workspace_id = ${workspaceId} and ${range} and type = any(${types})
        order by ${order} limit ${limit + 1}
      ) as candidates
      window earlier as (order by ${order})
    ) as measured
    where bytes_before < ${MAX_PAGE_BYTES} and place <= ${limit}
    order by seq`.execute(db)
  const events = rows.map(({ more: _, ...row }) => toEvent(row))
  return { events, more: rows.length > 0 && rows.every(({ more }) => more) }
}

/** Events of these types past `after`, in order. */
export function readEvents(
  db: Sql,
  conversation: Ref,
  { after, ...options }: PageOptions & { after: number },
): Promise<EventPage> {
  return readPage(db, conversation, { ...options, range: sql`seq > ${after}`, order: sql`seq` })
}

/** The last events of these types before `before`, in order. */
export function readEventsBefore(
  db: Sql,
  conversation: Ref,
  { before, ...options }: PageOptions & { before: number },
): Promise<EventPage> {
  return readPage(db, conversation, { ...options, range: sql`seq < ${before}`, order: sql`seq desc` })
}

/** The messages that a turn has taken in, and those that are still pending for it. */
export async function readSentMessages(
  db: Sql,
  {
    id,
    conversationId,
    firstSeq,
    pending,
  }: Pick<Row<'turns'>, 'id' | 'conversationId' | 'firstSeq' | 'pending'>,
): Promise<EventData<'message.user'>[]> {
  const { rows } = await sql<{ data: EventData<'message.user'> }>`
    select data from turnkeep.events
    where conversation_id = ${conversationId} and seq = any(${pending}::integer[] || array(
      select jsonb_array_elements_text(data->'messages')::integer from turnkeep.events
      where conversation_id = ${conversationId} and seq > ${firstSeq} and turn_id = ${id} and type = 'turn.input'))
    order by seq`.execute(db)
  return rows.map(({ data }) => data)
}
