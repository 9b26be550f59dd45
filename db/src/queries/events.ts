import { EVENT_VERSION, type EventType, type NewEvent, type TranscriptEvent } from '@turnkeep/contracts'
import { sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import { toJson } from '../values.ts'

type EventRow = NewEvent & { seq: number; at: Date }

const toEvent = (row: EventRow): TranscriptEvent => ({ ...row, at: row.at.toISOString() })

/** Appends after `lastSeq`, which the caller read under the conversation's lock. */
export async function appendEvents(
  tx: Sql,
  { id, workspaceId, lastSeq }: Ref & { lastSeq: number },
  events: readonly NewEvent[],
): Promise<void> {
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

export interface HistoryBounds {
  types: readonly EventType[]
  events: number
  bytes: number
  /** This turn's events are read whatever their size. */
  turnId: string
}

/**
 * The tail of a conversation as its turns lived it. Each `turn.input` is replaced by the messages that
 * it names, under the id of the turn that took them in.
 */
export async function readHistory(
  db: Sql,
  { id, workspaceId }: Ref,
  bounds: HistoryBounds,
): Promise<TranscriptEvent[]> {
  const { rows } = await sql<EventRow>`
    select seq, type, turn_id, at, data from (
      select event.seq, event.type, step.turn_id, event.at, event.data, step.seq as place,
        sum(event.size) over (order by step.seq desc, event.seq desc) as bytes
      from (
        select seq, turn_id, case when type = 'turn.input' then data->'messages' else to_jsonb(array[seq]) end as seqs
        from turnkeep.events
        where conversation_id = ${id} and workspace_id = ${workspaceId}
          and type = any(${['turn.input', ...bounds.types]})
        order by seq desc limit ${bounds.events}
      ) as step
      cross join jsonb_array_elements_text(step.seqs) as named (seq)
      cross join lateral (
        select * from turnkeep.events where conversation_id = ${id} and seq = named.seq::integer offset 0
      ) as event
    ) as measured
    where bytes <= ${bounds.bytes} or turn_id = ${bounds.turnId}
    order by place, seq`.execute(db)
  return rows.map(toEvent)
}
