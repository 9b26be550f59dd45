import type { EventData, EventType, NewEvent, TranscriptEvent } from '@turnkeep/contracts'
import { eventTypesIn } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { compiled } from '../sql.ts'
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

type PageRow = EventRow & { more: boolean }
type PageRequest = Ref & PageOptions & { from: number; isBackwards: boolean }

function buildPage(
  _: Sql,
  { id, workspaceId, from, limit, types, isBackwards }: PageRequest,
): RawBuilder<PageRow> {
  const [range, order] = isBackwards ? [sql`seq < ${from}`, sql`seq desc`] : [sql`seq > ${from}`, sql`seq`]
  return sql<PageRow>`
    select seq, type, turn_id, at, data, more from (
      select *, sum(size) over earlier - size as bytes_before, row_number() over earlier as place,
        lead(seq) over earlier is not null as more
      from (
        select * from turnkeep.events
        where conversation_id = ${id} and workspace_id = ${workspaceId} and ${range} and type = any(${types})
        order by ${order} limit ${limit}::integer + 1
      ) as candidates
      window earlier as (order by ${order})
    ) as measured
    where bytes_before < ${MAX_PAGE_BYTES} and place <= ${limit}
    order by seq`
}

const selectPage = compiled(buildPage, { mayBeSlow: true })
const selectFew = compiled(buildPage)

/** The nearest events on one side of `from`. The page itself is always in rising order. */
async function readPage(db: Sql, request: PageRequest, select = selectPage): Promise<EventPage> {
  const rows = await select(db, request)
  const events = rows.map(({ more: _, ...row }) => toEvent(row))
  return { events, more: rows.length > 0 && rows.every(({ more }) => more) }
}

/** Events of these types past `after`, in order. */
export function readEvents(
  db: Sql,
  { id, workspaceId }: Ref,
  { after, limit, types }: PageOptions & { after: number },
): Promise<EventPage> {
  return readPage(db, { id, workspaceId, from: after, limit, types, isBackwards: false })
}

const EVERY_TYPE = eventTypesIn(['chat', 'activity', 'tool', 'diagnostic'])
const FEW_EVENTS = 16

/** The events past `after`, of whatever type. A read of only a few shares its round trip with other reads. */
export async function readNextEvents(
  db: Sql,
  { id, workspaceId }: Ref,
  after: number,
  limit: number,
): Promise<TranscriptEvent[]> {
  const request = { id, workspaceId, from: after, limit, types: EVERY_TYPE, isBackwards: false }
  return (await readPage(db, request, limit <= FEW_EVENTS ? selectFew : selectPage)).events
}

/** The last events of these types before `before`, in order. */
export function readEventsBefore(
  db: Sql,
  { id, workspaceId }: Ref,
  { before, limit, types }: PageOptions & { before: number },
): Promise<EventPage> {
  return readPage(db, { id, workspaceId, from: before, limit, types, isBackwards: true })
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

/** The message with this sequence number, if a queued turn has yet to take it in. */
export async function readWaitingMessage(
  db: Sql,
  { id, workspaceId }: Ref,
  seq: number,
): Promise<EventData<'message.user'> | undefined> {
  const { rows } = await sql<{ data: EventData<'message.user'> }>`
    select data from turnkeep.events
    where conversation_id = ${id} and workspace_id = ${workspaceId} and seq = ${seq} and exists (
      select from turnkeep.turns
      where conversation_id = ${id} and ended_at is null and status = 'queued' and events.seq = any(pending))`.execute(
    db,
  )
  return rows[0]?.data
}
