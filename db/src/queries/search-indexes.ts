/** Items come and go only here, under their shelf's lock, so that its counts and postings stay exact. */

import type { MemoryAudience, MemorySource } from '@turnkeep/contracts'
import { type Expression, type RawBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled } from '../sql.ts'
import { isUuid, type Row, type Sql } from '../tables.ts'
import { toJson } from '../values.ts'

export type SearchIndexRow = Row<'shelves'>
export type SearchIndexKey = Pick<SearchIndexRow, 'workspaceId' | 'kind' | 'name' | 'audience'>

/** Which shelves a read may touch. */
export interface IndexSelection {
  workspaceId: string
  /** Without `audiences`, all of the agent's. */
  memory?: { agent: string; audiences?: readonly MemoryAudience[] | undefined } | undefined
  collections?: readonly string[] | 'all' | undefined
}

export interface NewItem {
  text: string
  /** Items of one shelf, or of one document, that have the same digest are one item. */
  digest: string
  terms: string[]
}

/** A selection as a `compiled` statement can take it: what shapes the condition is a boolean or left out. */
export interface IndexFilter {
  workspaceId: string
  agent: string | undefined
  audiences: readonly MemoryAudience[] | undefined
  /** True for all, and false for none. */
  collections: readonly string[] | boolean
}

export function toFilter({ workspaceId, memory, collections = [] }: IndexSelection): IndexFilter {
  const named = collections === 'all' || (collections.length > 0 && collections)
  return { workspaceId, agent: memory?.agent, audiences: memory?.audiences, collections: named }
}

export function filterIndexes({
  workspaceId,
  agent,
  audiences,
  collections,
}: IndexFilter): Expression<SqlBool> {
  const heard = audiences ? sql`shelves.audience = any(${audiences})` : sql`true`
  const memories =
    agent === undefined ? sql`false` : sql`shelves.kind = 'memory' and shelves.name = ${agent} and ${heard}`
  const named = collections === true ? sql`true` : sql`shelves.name = any(${collections})`
  const knowledge = collections ? sql`shelves.kind = 'knowledge' and ${named}` : sql`false`
  return sql`shelves.workspace_id = ${workspaceId} and (${memories} or ${knowledge})`
}

/** A condition for any query that has `shelves` in it. */
export const inSelectedIndexes = (selection: IndexSelection): Expression<SqlBool> =>
  filterIndexes(toFilter(selection))

/** Makes the shelf on first use. A transaction locks one shelf, after its conversation if it has one. */
export async function lockSearchIndex(tx: Sql, key: SearchIndexKey): Promise<SearchIndexRow> {
  const lock = tx
    .selectFrom('shelves')
    .selectAll()
    .where((where) => where.and(key))
    .forNoKeyUpdate()
  const make = tx
    .insertInto('shelves')
    .values(key)
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
  return (await lock.executeTakeFirst()) ?? (await make.executeTakeFirst()) ?? lock.executeTakeFirstOrThrow()
}

/** Gives the ids of those that were not there yet. */
export async function insertItems(
  tx: Sql,
  shelf: SearchIndexRow,
  origin: { source: MemorySource } | { documentId: string },
  items: readonly NewItem[],
): Promise<string[]> {
  const { source, documentId } = { source: null, documentId: null, ...origin }
  const { rows } = await sql<{ id: string }>`
    with added as (
      insert into turnkeep.items (workspace_id, shelf_id, document_id, source, text, digest, terms)
      select ${shelf.workspaceId}, ${shelf.id}, ${documentId}::uuid, ${source}::jsonb, text, digest, terms
      from jsonb_to_recordset(${toJson(items)}::jsonb) as given (text text, digest text, terms text[])
      on conflict do nothing
      returning id, number, terms, cardinality(terms) as length
    ), posted as (
      insert into turnkeep.postings (shelf_id, term, length, item, times)
      select ${shelf.id}, term, length, number, count(*) from added, unnest(terms) as term
      group by term, length, number order by term
      returning term
    ), counted as (
      insert into turnkeep.terms (shelf_id, term, items)
      select ${shelf.id}, term, count(*) from posted group by term
      on conflict (shelf_id, term) do update set items = terms.items + excluded.items
    ), totalled as (
      update turnkeep.shelves
      set items = items + (select count(*) from added),
        length = length + (select coalesce(sum(length), 0) from added)
      where id = ${shelf.id}
    )
    select id from added`.execute(tx)
  notifyIndexChanged(tx, shelf)
  return rows.map(({ id }) => id)
}

/** Leaves no word of them behind. Gives the ids of those that were there. */
export async function deleteItems(tx: Sql, shelf: SearchIndexRow, ids: readonly string[]): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    with gone as (
      delete from turnkeep.items where id = any(${ids}::uuid[]) and shelf_id = ${shelf.id}
      returning id, number, terms, cardinality(terms) as length
    ), held as (
      select distinct term, length, number from gone, unnest(terms) as term
    ), unposted as (
      delete from turnkeep.postings using held
      where (shelf_id, postings.term, postings.length, item) = (${shelf.id}, held.term, held.length, number)
    ), lost as (
      select term, count(*) as items from held group by term
    ), dropped as (
      delete from turnkeep.terms using lost
      where shelf_id = ${shelf.id} and terms.term = lost.term and terms.items = lost.items
    ), counted as (
      update turnkeep.terms set items = terms.items - lost.items from lost
      where shelf_id = ${shelf.id} and terms.term = lost.term and terms.items > lost.items
    ), totalled as (
      update turnkeep.shelves
      set items = items - (select count(*) from gone),
        length = length - (select coalesce(sum(length), 0) from gone)
      where id = ${shelf.id}
    )
    select id from gone`.execute(tx)
  notifyIndexChanged(tx, shelf)
  return rows.map(({ id }) => id)
}

/** Those of the relation `wanted`'s ids that no item has. It keeps to the index, however few items there are. */
export const missingItems = (workspaceId: string): RawBuilder<{ id: string }> => sql`
  select id from wanted
  where (select workspace_id from turnkeep.items where items.id = wanted.id) is distinct from ${workspaceId}`

const selectMissing = compiled(
  (_, { workspaceId, ids }: { workspaceId: string; ids: string[] }) => sql<{ id: string }>`
    with wanted as (select unnest((select ${ids}::uuid[])) as id) ${missingItems(workspaceId)}`,
)

/** Those of these memories and passages that have been forgotten, corrected, superseded or removed. */
export async function findMissingItems(db: Sql, workspaceId: string, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return []
  const missing = await selectMissing(db, { workspaceId, ids: ids.filter(isUuid) })
  return [...missing.map(({ id }) => id), ...ids.filter((id) => !isUuid(id))]
}

function notifyIndexChanged(tx: Sql, { workspaceId, kind, name }: SearchIndexRow): void {
  if (kind === 'memory') notifyChanged(tx, 'memories', { workspaceId, agent: name })
  else notifyChanged(tx, 'knowledge', { workspaceId, shared: true })
}
