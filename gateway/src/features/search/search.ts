/**
 * The search for memory and for knowledge. It ranks by words (BM25) and, if there is an embedding model, also by vector
 * similarity, and then fuses the two rankings.
 */
import {
  countTerms,
  type FoundItem,
  type IndexSelection,
  type IndexTermCounts,
  type Sql,
  searchNear,
  searchText,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { query, readAtOneMoment, type Store, type StoreError } from '../../core/database/store.ts'
import { planSearch } from './bm25.ts'
import { Embeddings, type QueryEmbedding } from './embeddings.ts'
import { queryOf } from './terms.ts'

/** How far down both rankings are read before they are fused. */
const FUSION_DEPTH = 30
/** The usual constant of reciprocal rank fusion. */
const FUSION_DAMPING = 60

type Kind = IndexTermCounts['kind']

export interface SearchRequest {
  selection: IndexSelection
  text: string
  /** The most results for each kind. Memories and passages are ranked separately. */
  limits: Partial<Record<Kind, number>>
}

/** The matches of each kind, best match first. */
export type SearchResults = Record<Kind, FoundItem[]>

function fuse(...rankings: FoundItem[][]): FoundItem[] {
  const fused = new Map<string, { item: FoundItem; score: number }>()
  for (const [position, item] of rankings.flatMap((ranking) => [...ranking.entries()])) {
    fused.set(item.id, {
      item,
      score: (fused.get(item.id)?.score ?? 0) + 1 / (FUSION_DAMPING + position + 1),
    })
  }
  return [...fused.values()].sort((a, b) => b.score - a.score).map(({ item }) => item)
}

async function findIndexes(
  db: Sql,
  { selection, limits }: SearchRequest,
  terms: string[],
): Promise<IndexTermCounts[]> {
  if (terms.length === 0) return []
  return (await countTerms(db, selection, terms)).filter(({ kind }) => limits[kind])
}

async function rank(
  db: Sql,
  allIndexes: IndexTermCounts[],
  { limits }: SearchRequest,
  embedding?: QueryEmbedding,
): Promise<SearchResults> {
  async function rankKind(kind: Kind): Promise<FoundItem[]> {
    const indexes = allIndexes.filter((index) => index.kind === kind)
    const limit = limits[kind] ?? 0
    const depth = embedding ? Math.max(limit, FUSION_DEPTH) : limit
    const plan = planSearch(indexes, depth)
    const byWords = plan ? await searchText(db, plan) : []
    if (!embedding || indexes.length === 0) return byWords
    const byVector = await searchNear(db, {
      ...embedding,
      indexIds: indexes.map(({ id }) => id),
      limit: depth,
    })
    return fuse(byWords, byVector).slice(0, limit)
  }
  return { memory: await rankKind('memory'), knowledge: await rankKind('knowledge') }
}

/** Counts terms and ranks items at one moment. If there is nothing to search, the embedding model is not called. */
export const search = Effect.fnUntraced(function* (
  request: SearchRequest,
): Effect.fn.Return<SearchResults, StoreError, Store> {
  const { text, terms } = queryOf(request.text)
  const indexes = yield* query((db) => findIndexes(db, request, terms))
  if (indexes.length === 0) return { memory: [], knowledge: [] }
  const embedding = yield* (yield* Embeddings)(text)
  return yield* readAtOneMoment((db) => searchInTransaction(db, request, embedding))
})

/**
 * The search that every turn makes, in as few round trips as possible: one, if there is nothing to search. Only terms
 * that were counted are ranked, so an item that is written between the count and the ranking may be missed this once.
 */
export const searchForRecall = Effect.fnUntraced(function* (
  request: SearchRequest,
): Effect.fn.Return<SearchResults, StoreError, Store> {
  const { text, terms } = queryOf(request.text)
  const indexes = yield* query((db) => findIndexes(db, request, terms))
  const embedding = indexes.length > 0 ? yield* (yield* Embeddings)(text) : undefined
  return yield* query((db) => rank(db, indexes, request, embedding))
})

/**
 * For use inside a transaction, which must not wait for a model. It ranks by words alone unless it is given
 * `embedding`.
 */
export async function searchInTransaction(
  db: Sql,
  request: SearchRequest,
  embedding?: QueryEmbedding,
): Promise<SearchResults> {
  return rank(db, await findIndexes(db, request, queryOf(request.text).terms), request, embedding)
}
