/** The two statements of a BM25 search. Their lateral joins keep to the indexes even with no statistics. */
import type { Mark, MemoryAudience, MemorySource } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import {
  filterIndexes,
  type IndexFilter,
  type IndexSelection,
  type SearchIndexRow,
  toFilter,
} from './search-indexes.ts'

export interface IndexTermCounts extends Pick<SearchIndexRow, 'id' | 'kind' | 'items' | 'length'> {
  /** Each wanted term that the index has, with the number of items that contain it. */
  termCounts: [string, number][]
}

/** The `select` around the terms hides their number, which would make the server plan this afresh each time. */
const selectCounts = compiled(
  (_, { terms, ...filter }: IndexFilter & { terms: string[] }) => sql<IndexTermCounts>`
    select id, kind, items, length, (
      select coalesce(jsonb_agg(jsonb_build_array(wanted, found.items)), '[]')
      from unnest((select ${terms}::text[])) as wanted,
        lateral (select items from turnkeep.terms where shelf_id = shelves.id and term = wanted limit 1) found
    ) as term_counts
    from turnkeep.shelves where ${filterIndexes(filter)} and items > 0`,
)

export function countTerms(db: Sql, selection: IndexSelection, terms: string[]): Promise<IndexTermCounts[]> {
  return selectCounts(db, { ...toFilter(selection), terms })
}

export interface FoundItem {
  id: string
  text: string
  /** The name of the item's search index, which is that of its agent or collection. */
  indexName: string
  audience: MemoryAudience
  source: MemorySource | null
  mark: Mark | null
  document: string | null
  createdAt: Date
}

/** Reads the items whose `number` and `score` are in the relation `best`. */
export const foundItems: RawBuilder<unknown> = sql`
  select items.id, text, source, mark, created_at, shelves.name as index_name, audience,
    (select name from turnkeep.documents where id = document_id) as document
  from best, lateral (select * from turnkeep.items where number = best.number limit 1) items,
    lateral (select * from turnkeep.shelves where id = shelf_id limit 1) shelves
  order by score desc, best.number desc`

export interface TextSearch {
  /** The posting lists to read. */
  lists: { indexId: number; term: string; weight: number; maxPostings: number }[]
  /** The terms by which the shortlist is scored in full. */
  weights: { term: string; weight: number }[]
  /** A term that occurs `times` times in an item scores `weight * times / (times + base + slope * length)`. */
  base: number
  slope: number
  shortlist: number
  limit: number
}

type AsJson = Omit<TextSearch, 'lists' | 'weights'> & Record<'lists' | 'weights', string>

function buildSearch(_: Sql, search: AsJson): RawBuilder<FoundItem> {
  const score = sql`sum(weight * times / (times + ${search.base}::float8 + ${search.slope}::float8 * length))`
  return sql<FoundItem>`
    with shortlist as (
      select item
      from jsonb_to_recordset(${search.lists}::jsonb)
          as list ("indexId" integer, term text, weight float8, "maxPostings" integer),
        lateral (
          select item, times, length from turnkeep.postings
          where shelf_id = list."indexId" and term = list.term
          order by length, item desc limit list."maxPostings") postings
      group by item order by ${score} desc, item desc limit ${search.shortlist}
    ), weights as materialized (
      select * from jsonb_to_recordset(${search.weights}::jsonb) as (term text, weight float8)
    ), best as (
      select item as number, (
        select ${score} from weights,
          lateral (select cardinality(array_positions(terms, term)) as times offset 0) counted
      ) as score
      from shortlist, lateral (
        select terms, cardinality(terms) as length from turnkeep.items where number = item limit 1) items
      order by score desc, item desc limit ${search.limit}
    )
    ${foundItems}`
}

const selectBestOfFew = compiled(buildSearch)
const selectBestOfMany = compiled(buildSearch, { mayBeSlow: true })

/** A search that reads no more postings than this is as quick as the other reads that may share its round trip. */
const MAX_QUICK_POSTINGS = 1000

export function searchText(db: Sql, search: TextSearch): Promise<FoundItem[]> {
  const postings = search.lists.reduce((sum, { maxPostings }) => sum + maxPostings, 0)
  const select = postings > MAX_QUICK_POSTINGS ? selectBestOfMany : selectBestOfFew
  return select(db, { ...search, lists: toJson(search.lists), weights: toJson(search.weights) })
}
