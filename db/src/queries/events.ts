import type { ChangeSubject } from '@turnkeep/contracts'
import { EVENT_VERSION, type EventType, type NewEvent, type TranscriptEvent } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { tell } from '../changes.ts'
import type { Ref, Sql } from '../tables.ts'
import { toJson } from '../values.ts'

export type EventRow = NewEvent & { seq: number; at: Date }

export const toEvent = (row: EventRow): TranscriptEvent => ({ ...row, at: row.at.toISOString() })

/** Appends after `lastSeq`, which the caller read under the conversation's lock. */
export async function appendEvents(
  tx: Sql,
  conversation: Ref & ChangeSubject & { lastSeq: number },
  events: readonly NewEvent[],
): Promise<void> {
  const { id, workspaceId, lastSeq } = conversation
  const revives = events.some((event) => event.type === 'message.user')
  await sql`
    with advanced as (
      update turnkeep.conversations
      set last_seq = ${lastSeq + events.length}, updated_at = now(), archived = archived and ${!revives}
      where id = ${id} and workspace_id = ${workspaceId}
    )
    insert into turnkeep.events (workspace_id, conversation_id, seq, turn_id, type, version, data, size)
    select ${workspaceId}, ${id}::uuid, ${lastSeq}::integer + place, (event->>'turnId')::uuid, event->>'type',
      ${EVENT_VERSION}::smallint, event->'data', octet_length(event->>'data')
    from jsonb_array_elements(${toJson(events)}::jsonb) with ordinality as batch (event, place)`.execute(tx)
  tell(tx, 'conversations', conversation)
  if (events.some(({ type }) => type.startsWith('approval.'))) tell(tx, 'approvals', conversation)
  if (events.some(({ type }) => type.startsWith('action.'))) tell(tx, 'actions', conversation)
}

/** A page ends early once it holds this much. */
const PAGE_BYTES = 2_000_000

export interface EventPage {
  events: TranscriptEvent[]
  more: boolean
}

/** Events of these types past `after`, in order. */
export async function readEvents(
  db: Sql,
  { id, workspaceId }: Ref,
  { after, limit, types }: { after: number; limit: number; types: readonly EventType[] },
): Promise<EventPage> {
  const { rows } = await sql<EventRow & { more: boolean }>`
    select seq, type, turn_id, at, data, more from (
      select *, sum(size) over earlier - size as bytes_before, row_number() over earlier as place,
        lead(seq) over earlier is not null as more
      from (
        select * from turnkeep.events
        where conversation_id = ${id} and workspace_id = ${workspaceId} and seq > ${after} and type = any(${types})
        order by seq limit ${limit + 1}
      ) as candidates
      window earlier as (order by seq)
    ) as measured
    where bytes_before < ${PAGE_BYTES} and place <= ${limit}
    order by seq`.execute(db)
  return { events: rows.map(({ more: _, ...row }) => toEvent(row)), more: rows.at(-1)?.more ?? false }
}
