/**
 * A search index (a row of the table `shelves`) contains items: memories, or passages of documents. Items are added
 * and deleted only here, under the index's lock, so that its counts and postings stay exact.
 */

import type { Mark, MemoryAudience, MemorySource } from '@turnkeep/contracts'
import { type Expression, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'

export type SearchIndexRow = Row<'shelves'>
export type SearchIndexKey = Pick<SearchIndexRow, 'workspaceId' | 'kind' | 'name' | 'audience'>

/** Which indexes a read may touch. */
export interface IndexSelection {
  workspaceId: string
  /** Without `audiences`, all of the agent's memories. */
  memory?: { agent: string; audiences?: readonly MemoryAudience[] | undefined } | undefined
  collections?: readonly string[] | 'all' | undefined
}

export interface NewItem {
  text: string
  /** The item's hash. Within one index of memories, or one document, items with the same hash are stored once. */
  digest: string
  terms: string[]
}

/** An `IndexSelection` in the form that `compiled` needs: whatever changes the SQL text is a boolean or undefined. */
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
  const inAudience = audiences ? sql`shelves.audience = any(${audiences})` : sql`true`
  const memories =
    agent === undefined
      ? sql`false`
      : sql`shelves.kind = 'memory' and shelves.name = ${agent} and ${inAudience}`
  const named = collections === true ? sql`true` : sql`shelves.name = any(${collections})`
  const knowledge = collections ? sql`shelves.kind = 'knowledge' and ${named}` : sql`false`
  return sql`shelves.workspace_id = ${workspaceId} and (${memories} or ${knowledge})`
}

/** A condition for any query that has `shelves` in it. */
export const inSelectedIndexes = (selection: IndexSelection): Expression<SqlBool> =>
  filterIndexes(toFilter(selection))

/** Creates the index on first use. A transaction locks at most one index, after its conversation if it has one. */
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

/** Returns the ids of the items that were new. */
export async function insertItems(
  tx: Sql,
  index: SearchIndexRow,
  origin: { source: MemorySource; mark: Mark } | { documentId: string },
  items: readonly NewItem[],
): Promise<string[]> {
  const { source, mark, documentId } = { source: null, mark: null, documentId: null, ...origin }
  const { rows } = await sql<{ id: string }>`
    with added as (
      insert into turnkeep.items (workspace_id, shelf_id, document_id, source, mark, text, digest, terms)
      select ${index.workspaceId}, ${index.id}, ${documentId}::uuid, ${source}::jsonb, ${mark}::jsonb, text, digest, terms
      from jsonb_to_recordset(${toJson(items)}::jsonb) as given (text text, digest text, terms text[])
      on conflict do nothing
      returning id, number, terms, cardinality(terms) as length
    ), posted as (
      insert into turnkeep.postings (shelf_id, term, length, item, times)
      select ${index.id}, term, length, number, count(*) from added, unnest(terms) as term
      group by term, length, number order by term
      returning term
    ), counted as (
      insert into turnkeep.terms (shelf_id, term, items)
      select ${index.id}, term, count(*) from posted group by term
      on conflict (shelf_id, term) do update set items = terms.items + excluded.items
    ), totalled as (
      update turnkeep.shelves
      set items = items + (select count(*) from added),
        length = length + (select coalesce(sum(length), 0) from added)
      where id = ${index.id}
    )
    select id from added`.execute(tx)
  notifyIndexChanged(tx, index)
  return rows.map(({ id }) => id)
}

/** Also deletes the items' postings and unused terms, so that none of their words remain. Returns the deleted ids. */
export async function deleteItems(tx: Sql, index: SearchIndexRow, ids: readonly string[]): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    with gone as (
      delete from turnkeep.items where id = any(${ids}::uuid[]) and shelf_id = ${index.id}
      returning id, number, terms, cardinality(terms) as length
    ), entries as (
      select distinct term, length, number from gone, unnest(terms) as term
    ), unposted as (
      delete from turnkeep.postings using entries
      where (shelf_id, postings.term, postings.length, item) = (${index.id}, entries.term, entries.length, number)
    ), lost as (
      select term, count(*) as items from entries group by term
    ), dropped as (
      delete from turnkeep.terms using lost
      where shelf_id = ${index.id} and terms.term = lost.term and terms.items = lost.items
    ), counted as (
      update turnkeep.terms set items = terms.items - lost.items from lost
      where shelf_id = ${index.id} and terms.term = lost.term and terms.items > lost.items
    ), totalled as (
      update turnkeep.shelves
      set items = items - (select count(*) from gone),
        length = length - (select coalesce(sum(length), 0) from gone)
      where id = ${index.id}
    )
    select id from gone`.execute(tx)
  notifyIndexChanged(tx, index)
  return rows.map(({ id }) => id)
}

function notifyIndexChanged(tx: Sql, { workspaceId, kind, name }: SearchIndexRow): void {
  if (kind === 'memory') notifyChanged(tx, 'memories', { workspaceId, agent: name })
  else notifyChanged(tx, 'knowledge', { workspaceId, shared: true })
}
