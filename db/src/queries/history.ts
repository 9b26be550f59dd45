/**
 * Reads a conversation in the order in which its turns took messages in, which can differ from the order of arrival.
 * An edited message has a later `seq`, and keeps its place among its turn's messages.
 */
import type { EventType, TranscriptEvent } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Ref, Sql } from '../tables.ts'
import { type EventRow, toEvent } from './events.ts'

/**
 * `position` is the event's own `seq`. For a message or a resolution, it is the `seq` of the `turn.input` or `turn.told`
 * that took it in.
 */
export type HistoryRow = TranscriptEvent & { position: number; size: number }

/**
 * SQL to put after `from`. It yields each message and each event of these types as `event`, and the event that gives
 * its position as `step`.
 */
function eventsInTurnOrder(
  { id, workspaceId }: Ref,
  types: readonly EventType[],
  after: number,
): RawBuilder<unknown> {
  return sql`turnkeep.events as step
    cross join jsonb_array_elements_text(
      case step.type when 'turn.input' then step.data->'messages' when 'turn.told' then step.data->'events'
      else to_jsonb(array[step.seq]) end
    ) with ordinality as named (seq, place)
    cross join lateral (
      select * from turnkeep.events where conversation_id = ${id} and seq = named.seq::integer offset 0
    ) as event
    where step.conversation_id = ${id} and step.workspace_id = ${workspaceId} and step.seq > ${after}
      and (step.type = 'turn.input' or step.type = any(${types}))`
}

interface Span {
  after: number
  through?: number | undefined
  types: readonly EventType[]
  /** Messages that a turn is about to take in. They come last, with the position after `through`. */
  pending?: readonly number[] | undefined
}

const selectHistory = compiled(
  (_, { after, through, types, pending, ...conversation }: Ref & Span) => sql<
    EventRow & { position: number; size: number; place: number }
  >`
    select event.seq, event.type, step.turn_id, event.at, event.data, event.size, step.seq as position,
      named.place::integer as place
    from ${eventsInTurnOrder(conversation, types, after)} ${through === undefined ? sql`` : sql`and step.seq <= ${through}`}
    ${
      pending === undefined
        ? sql``
        : sql`union all select seq, type, turn_id, at, data, size, ${through}::integer + 1,
            array_position(${pending}::integer[], seq) from turnkeep.events
          where conversation_id = ${conversation.id} and seq = any(array(select unnest(${pending}::integer[])))`
    }
    order by position, place`,
)

/** Events of these types with a position past `after`, up to `through`. A message has the id of the turn that took it in. */
export async function readHistory(db: Sql, { id, workspaceId }: Ref, span: Span): Promise<HistoryRow[]> {
  const rows = await selectHistory(db, { id, workspaceId, ...span })
  return rows.map(({ position, size, place: _, ...row }) => ({ ...toEvent(row), position, size }))
}

export interface HistoryHit {
  seq: number
  type: EventType
  at: Date
  text: string
  /** Of a message that no person sent. */
  source: string | null
}

/**
 * Searches what the model read or wrote, in a range of positions, for any of `terms`. Rarer terms weigh more. The
 * results of `exceptTools` are left out.
 */
export async function searchHistory(
  db: Sql,
  conversation: Ref,
  {
    after,
    through,
    terms,
    limit,
    exceptTools,
  }: { after: number; through: number; terms: string[]; limit: number; exceptTools: string[] },
): Promise<HistoryHit[]> {
  const { rows } = await sql<HistoryHit>`
    with texts as materialized (
      select event.seq, lower(event.data->>'text') as text
      from ${eventsInTurnOrder(conversation, ['model.response', 'tool.result', 'turn.told'], after)} and step.seq <= ${through}
        and coalesce(event.data->>'tool' <> all(${exceptTools}::text[]), true)
    ), hits as (
      select seq, 1 / sqrt(count(*) over (partition by term)) as weight
      from texts join unnest(${terms}::text[]) as term on strpos(text, term) > 0
    ), best as (
      select seq, sum(weight) as score from hits group by seq order by score desc, seq desc limit ${limit}
    )
    select seq, type, at, data->>'text' as text, data->>'source' as source from best join turnkeep.events using (seq)
    where conversation_id = ${conversation.id} order by score desc, seq desc`.execute(db)
  return rows
}
