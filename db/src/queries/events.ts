import type { EventData, EventType, NewEvent, TranscriptEvent } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import type { Ref, Row, Sql } from '../tables.ts'

export type EventRow = NewEvent & { seq: number; at: Date }

export const toEvent = (row: EventRow): TranscriptEvent => ({ ...row, at: row.at.toISOString() })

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
