/** The one search, for memory and knowledge alike. */
import {
  countTerms,
  type FoundItem,
  type ShelfCounts,
  type ShelfReach,
  type Sql,
  searchText,
} from '@turnkeep/db'
import type { Effect } from 'effect'
import { query, type Store, type StoreError } from '../store.ts'
import { planSearch } from './bm25.ts'
import { queryOf } from './terms.ts'

type Kind = ShelfCounts['kind']

export interface Search {
  reach: ShelfReach
  text: string
  /** For each kind. The two are ranked apart. */
  limits: Partial<Record<Kind, number>>
}

/** Best first. */
export type Found = Record<Kind, FoundItem[]>

/** For use inside a transaction. */
export async function searchIn(db: Sql, { reach, text, limits }: Search): Promise<Found> {
  const { terms } = queryOf(text)
  const shelves = terms.length > 0 ? await countTerms(db, reach, terms) : []
  async function rank(kind: Kind): Promise<FoundItem[]> {
    const limit = limits[kind] ?? 0
    const plan = planSearch(
      shelves.filter((shelf) => shelf.kind === kind),
      limit,
    )
    return plan && limit > 0 ? searchText(db, plan) : []
  }
  return { memory: await rank('memory'), knowledge: await rank('knowledge') }
}

export function search(wanted: Search): Effect.Effect<Found, StoreError, Store> {
  return query((db) => searchIn(db, wanted))
}
