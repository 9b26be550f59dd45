/** Reads the copies of memories and passages that a transcript holds, and checks whether their items still stand. */
import type { TranscriptEvent } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Ref, Sql } from '../tables.ts'
import { type EventRow, toEvent } from './events.ts'

/** How copies are found in tool results: the tools' names, and a regular expression whose one group is an item's id. */
export interface CopyFormat {
  tools: readonly string[]
  idPattern: string
}

export interface CopyCheck extends CopyFormat {
  ids: readonly string[]
  /** Also checks the copies in the events after this one. */
  after: number | undefined
  /** Also checks the copies that the summary of this checkpoint event was written from. */
  checkpointSeq: number | undefined
  /** Whose memories may be read, and which collections. Without them, only an item that is gone is unreadable. */
  agent: string | undefined
  collections: readonly string[] | undefined
}

export interface UnreadableItem {
  id: string
  /** It was forgotten, replaced or removed. Otherwise it exists, and is not for this agent. */
  isGone: boolean
  /** Set if the summary was written from a call of this tool that holds the item. */
  summarisedTool: string | null
}

type Check = Ref & CopyCheck

const idsInResult = ({ idPattern }: Check): RawBuilder<unknown> =>
  sql`regexp_matches(events.data->>'text', ${idPattern}, 'gn') as found`

const copiedAfter = (check: Check): RawBuilder<unknown> => sql`
  union all select (item->>'id')::uuid, null
  from turnkeep.events, jsonb_array_elements(
    coalesce(data->'memories', '[]') || coalesce(data->'passages', '[]') || coalesce(data->'copies', '[]')) as item
  where conversation_id = ${check.id} and seq > ${check.after} and type in ('context.added', 'context.quoted')
  union all select found[1]::uuid, null from turnkeep.events, ${idsInResult(check)}
  where conversation_id = ${check.id} and seq > ${check.after} and type = 'tool.result'
    and data->>'tool' = any(${check.tools}::text[])`

/** For a summary that was written from no copies, `through` is 0 and no action is read. */
const summarisedBy = (check: Check): RawBuilder<unknown> => sql`
  union all select found[1]::uuid, actions.tool
  from (
    select coalesce(data->'copiesThrough', data->'through')::integer as through from turnkeep.events
    where conversation_id = ${check.id} and seq = ${check.checkpointSeq} and data->>'summary' <> '' offset 0
  ) as summary
  cross join lateral (
    select tool, result_seq from turnkeep.actions
    where summary.through > 0 and conversation_id = ${check.id} and tool = any(${check.tools}::text[])
      and result_seq <= summary.through and result_seq > (
        select case when fresh_after < summary.through then fresh_after else 0 end
        from turnkeep.conversations where id = ${check.id})
    offset 0
  ) as actions
  cross join lateral (
    select data from turnkeep.events where conversation_id = ${check.id} and seq = actions.result_seq offset 0
  ) as events
  cross join ${idsInResult(check)}`

/** Each item and its index are looked up by their primary keys, however few there are. */
const selectUnreadable = compiled((_, check: Check) => {
  const { workspaceId, ids, after, checkpointSeq, agent, collections } = check
  const isForAgent =
    agent === undefined
      ? sql`true`
      : sql`case kind when 'memory' then name = ${agent} else name = any(${collections}::text[]) end`
  return sql<UnreadableItem>`
    with wanted (id, summarised_tool) as (
      select unnest((select ${ids}::uuid[])), null::text
      ${after === undefined ? sql`` : copiedAfter(check)}
      ${checkpointSeq === undefined ? sql`` : summarisedBy(check)}
    )
    select id, is_readable is null as is_gone, summarised_tool from (
      select *, (
        select (select ${isForAgent} from turnkeep.shelves where id = shelf_id and items.workspace_id = ${workspaceId})
        from turnkeep.items where items.id = wanted.id) as is_readable
      from wanted offset 0
    ) as checked
    where is_readable is not true`
})

export function findUnreadableItems(
  db: Sql,
  { id, workspaceId }: Ref,
  check: CopyCheck,
): Promise<UnreadableItem[]> {
  return selectUnreadable(db, { id, workspaceId, ...check })
}

/**
 * The events that hold or withhold a copy, among those that have been in one prompt with the event `seq`. Whatever
 * that event quotes is among them. Reading does not grow with the transcript, except to find the two checkpoints.
 */
export async function readCopyEventsAround(
  db: Sql,
  { id, workspaceId }: Ref,
  seq: number,
  tools: CopyFormat['tools'],
): Promise<TranscriptEvent[]> {
  const checkpoints = sql`turnkeep.events where conversation_id = ${id} and type = 'state.checkpoint'`
  const through = sql`(data->>'through')::integer`
  const { rows } = await sql<EventRow>`
    select seq, type, turn_id, at, data from turnkeep.events
    where conversation_id = ${id} and workspace_id = ${workspaceId}
      and seq > coalesce((select ${through} from ${checkpoints} and seq <= ${seq} order by seq desc limit 1), 0)
      and seq < coalesce(
        (select seq from ${checkpoints} and seq > ${seq} and ${through} >= ${seq} order by seq limit 1), 2147483647)
      and case type
        when 'tool.result' then data->>'tool' = any(${tools}::text[])
        when 'model.response' then exists (
          select from jsonb_array_elements(data->'toolCalls') as call where call->>'name' = any(${tools}::text[]))
        else type in ('context.added', 'context.quoted', 'context.withheld') end
    order by seq`.execute(db)
  return rows.map(toEvent)
}

/** The tool result that an artifact came with. */
export async function findResultOfArtifact(
  db: Sql,
  { id, workspaceId }: Ref,
  artifactId: string,
): Promise<{ seq: number; tool: string } | undefined> {
  const { rows } = await sql<{ seq: number; tool: string }>`
    select seq, data->>'tool' as tool from turnkeep.events
    where conversation_id = ${id} and workspace_id = ${workspaceId} and type = 'tool.result'
      and data->'artifacts' @> jsonb_build_array(jsonb_build_object('id', ${artifactId}::text))
    order by seq desc limit 1`.execute(db)
  return rows[0]
}
