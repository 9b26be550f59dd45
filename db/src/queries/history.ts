/** A conversation as its turns lived it, which is not the order of arrival. */
import type { EventType, TranscriptEvent } from '@turnkeep/contracts'
import { sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import { type EventRow, toEvent } from './events.ts'

/** `position` is its own `seq`, but for a message that of the `turn.input` which took it in. */
export type HistoryRow = TranscriptEvent & { position: number; size: number }

/** Events of these types with a position past `after`. A message has the id of the turn that took it in. */
export async function readHistory(
  db: Sql,
  { id, workspaceId }: Ref,
  { after, types }: { after: number; types: readonly EventType[] },
): Promise<HistoryRow[]> {
  const { rows } = await sql<EventRow & { position: number; size: number }>`
    select event.seq, event.type, step.turn_id, event.at, event.data, event.size, step.seq as position
    from turnkeep.events as step
    cross join jsonb_array_elements_text(
      case when step.type = 'turn.input' then step.data->'messages' else to_jsonb(array[step.seq]) end
    ) as named (seq)
    cross join lateral (
      select * from turnkeep.events where conversation_id = ${id} and seq = named.seq::integer offset 0
    ) as event
    where step.conversation_id = ${id} and step.workspace_id = ${workspaceId} and step.seq > ${after}
      and step.type = any(${['turn.input', ...types]})
    order by step.seq, event.seq`.execute(db)
  return rows.map(({ position, size, ...row }) => ({ ...toEvent(row), position, size }))
}

export interface HistoryHit {
  seq: number
  type: EventType
  at: Date
  text: string
}

/** Messages and results in a range of the transcript that hold any of `terms`. Rarer terms weigh more. */
export async function searchHistory(
  db: Sql,
  { id, workspaceId }: Ref,
  { after, through, terms, limit }: { after: number; through: number; terms: string[]; limit: number },
): Promise<HistoryHit[]> {
  const { rows } = await sql<HistoryHit>`
    with texts as materialized (
      select seq, lower(data->>'text') as text from turnkeep.events
      where conversation_id = ${id} and workspace_id = ${workspaceId} and seq > ${after} and seq <= ${through}
        and type in ('message.user', 'message.assistant', 'tool.result')
    ), hits as (
      select seq, 1 / sqrt(count(*) over (partition by term)) as weight
      from texts join unnest(${terms}::text[]) as term on strpos(text, term) > 0
    ), best as (
      select seq, sum(weight) as score from hits group by seq order by score desc, seq desc limit ${limit}
    )
    select seq, type, at, data->>'text' as text from best join turnkeep.events using (seq)
    where conversation_id = ${id} order by score desc, seq desc`.execute(db)
  return rows
}
