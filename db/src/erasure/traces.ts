/** Finds what came from a person, and where it was copied to. */
import { privateTo } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { isPerson } from '../queries/disabling.ts'
import type { PersonRow } from '../queries/people.ts'
import type { SearchIndexKey } from '../queries/search-indexes.ts'
import type { Ref, Sql } from '../tables.ts'

export interface PersonTraces {
  person: Ref
  /** The ids of the person's memories, of work items that they wrote in, of approvals that they gave a reason for, and of actions that they resolved. An event that copies one contains its id. */
  ids: string[]
  /** How the person's lines begin in a thread that is stored as `history`, such as a newline and then `"Ada": `. */
  quoted: string[]
  /** The person as the author of a quoted message. */
  authors: { issuer: string; user: string }[]
}

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'

/** The memories that are private to the person, and those that the person wrote for others. */
export async function memoriesOf(
  db: Sql,
  person: Ref,
  limit: number,
): Promise<(SearchIndexKey & { ids: string[] })[]> {
  const { rows } = await sql<SearchIndexKey & { ids: string[] }>`
    select workspace_id, kind, name, audience, array_agg(id::text) as ids from (
      select shelves.workspace_id, kind, name, audience, items.id from shelves join items on shelf_id = shelves.id
      where shelves.workspace_id = ${person.workspaceId} and kind = 'memory'
        and (audience = ${privateTo(person.id)} or ${isPerson(`source->'principal'`, person)})
      limit ${limit}) as found
    group by 1, 2, 3, 4`.execute(db)
  return rows
}

/** Memories are known from the audit log, which also has those that were replaced or forgotten since. */
export async function findPersonTraces(db: Sql, person: PersonRow): Promise<PersonTraces> {
  const here = sql`workspace_id = ${person.workspaceId}`
  const ids = await sql<{ id: string }>`
    select target as id from audit where ${here}
      and (what in ('memory.written', 'action.resolved') and ${isPerson('actor', person)} or what = 'memory.erased' and ${isPerson('detail', person)})
    union select item_id::text from work_changes where ${here} and ${isPerson('actor', person)}
    union select unnest(array[id, action_id])::text from approvals
      where ${here} and ${isPerson('decided_by', person)} and reason is not null`.execute(db)
  const names = await sql<{ name: string }>`
    select distinct principal->>'displayName' as name from turns
    where ${here} and ${isPerson('principal', person)} and principal ? 'displayName'`.execute(db)
  return {
    person: { id: person.id, workspaceId: person.workspaceId },
    ids: ids.rows.map(({ id }) => id),
    authors: person.identities.map(({ issuer, user }) => ({ issuer, user })),
    quoted: [...names.rows.map(({ name }) => name), ...person.identities.map(({ user }) => user)].map(
      (name) => `\n${JSON.stringify(name)}: `,
    ),
  }
}

/** Whether an event is the person's own. For a query on `events` joined with `conversations`. */
export function isTheirs({ person }: PersonTraces): RawBuilder<boolean> {
  return sql`coalesce(conversations.audience = ${privateTo(person.id)}
    or type = 'message.user' and ${isPerson(`data->'sender'`, person)}
    or type = 'state.pinned' and ${isPerson(`data->'by'`, person)}
    or exists (select from turns where turns.id = events.turn_id and ${isPerson('principal', person)}), false)`
}

/** Whether an event quotes something of the person's. For a query on `events`. */
export function isCopy({ ids, quoted, authors }: PersonTraces): RawBuilder<boolean> {
  return sql`coalesce(${ids.length > 0}
      and (type in ('context.added', 'context.quoted', 'tool.result', 'tool.resolved', 'approval.closed') or type = 'message.user' and data ? 'source')
      and exists (select from regexp_matches(data::text, ${UUID}, 'g') as found where found[1] = any(${ids}::text[]))
    or type = 'message.user' and data->'quoted' @> any(${authors.map((author) => JSON.stringify([{ author }]))}::text[]::jsonb[])
    or type = 'message.user' and exists (
      select from unnest(${quoted}::text[]) as start where strpos(data#>>'{history,0,text}', start) > 0), false)`
}

export interface ConversationToErase extends Ref {
  /** The first event with anything of the person's, or null if there is none. */
  firstSeq: number | null
}

/** The workspace's next conversations by id, whether or not they have anything of the person's. */
export async function nextConversations(
  db: Sql,
  traces: PersonTraces,
  after: string,
  limit: number,
): Promise<ConversationToErase[]> {
  const { rows } = await sql<ConversationToErase>`
    select id, workspace_id, (
      select seq from events where conversation_id = conversations.id and (${isTheirs(traces)} or ${isCopy(traces)})
      order by seq limit 1) as first_seq
    from (
      select * from conversations where workspace_id = ${traces.person.workspaceId} and id > ${after}
      order by id limit ${limit}) as conversations
    order by id`.execute(db)
  return rows
}
