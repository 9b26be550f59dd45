/** The one search, for memory and knowledge alike: by words, and by meaning where there is a model. */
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
import { Embeddings, type Meaning } from './embeddings.ts'
import { queryOf } from './terms.ts'

/** How far down both rankings are read before they are fused. */
const FUSION_DEPTH = 30
/** The usual constant of reciprocal rank fusion. */
const FUSION_DAMPING = 60

type Kind = IndexTermCounts['kind']

export interface Search {
  selection: IndexSelection
  text: string
  /** For each kind. The two are ranked apart. */
  limits: Partial<Record<Kind, number>>
}

/** Best first. */
export type Found = Record<Kind, FoundItem[]>

function fuse(...rankings: FoundItem[][]): FoundItem[] {
  const fused = new Map<string, { item: FoundItem; score: number }>()
  for (const [place, item] of rankings.flatMap((ranking) => [...ranking.entries()])) {
    fused.set(item.id, { item, score: (fused.get(item.id)?.score ?? 0) + 1 / (FUSION_DAMPING + place + 1) })
  }
  return [...fused.values()].sort((a, b) => b.score - a.score).map(({ item }) => item)
}

async function findIndexes(
  db: Sql,
  { selection, limits }: Search,
  terms: string[],
): Promise<IndexTermCounts[]> {
  if (terms.length === 0) return []
  return (await countTerms(db, selection, terms)).filter(({ kind }) => limits[kind])
}

async function rank(db: Sql, all: IndexTermCounts[], { limits }: Search, meaning?: Meaning): Promise<Found> {
  async function rankKind(kind: Kind): Promise<FoundItem[]> {
    const shelves = all.filter((shelf) => shelf.kind === kind)
    const limit = limits[kind] ?? 0
    const depth = meaning ? Math.max(limit, FUSION_DEPTH) : limit
    const plan = planSearch(shelves, depth)
    const byWords = plan ? await searchText(db, plan) : []
    if (!meaning || shelves.length === 0) return byWords
    const byMeaning = await searchNear(db, { ...meaning, shelves: shelves.map(({ id }) => id), limit: depth })
    return fuse(byWords, byMeaning).slice(0, limit)
  }
  return { memory: await rankKind('memory'), knowledge: await rankKind('knowledge') }
}

/** Counts terms and ranks items at one moment. If there is nothing to search, the embedding model is not called. */
export const search = Effect.fnUntraced(function* (
  wanted: Search,
): Effect.fn.Return<Found, StoreError, Store> {
  const { text, terms } = queryOf(wanted.text)
  const indexes = yield* query((db) => findIndexes(db, wanted, terms))
  if (indexes.length === 0) return { memory: [], knowledge: [] }
  const meaning = yield* (yield* Embeddings)(text)
  return yield* readAtOneMoment((db) => searchIn(db, wanted, meaning))
})

/**
 * The search that every turn makes, in as few round trips as possible: one, if there is nothing to search. Only terms
 * that were counted are ranked, so an item that is written between the count and the ranking may be left for the next turn.
 */
export const searchForRecall = Effect.fnUntraced(function* (
  wanted: Search,
): Effect.fn.Return<Found, StoreError, Store> {
  const { text, terms } = queryOf(wanted.text)
  const shelves = yield* query((db) => findIndexes(db, wanted, terms))
  const meaning = shelves.length > 0 ? yield* (yield* Embeddings)(text) : undefined
  return yield* query((db) => rank(db, shelves, wanted, meaning))
})

/** For use inside a transaction, which may await no model, so it goes by words unless it is given `meaning`. */
export async function searchIn(db: Sql, wanted: Search, meaning?: Meaning): Promise<Found> {
  return rank(db, await findIndexes(db, wanted, queryOf(wanted.text).terms), wanted, meaning)
}
