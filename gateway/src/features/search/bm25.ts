/**
 * Plans a BM25 search that reads a bounded number of postings (a posting says that one item contains one term). All the
 * postings of rare terms are read, and only some of those of common terms. That gives a shortlist of items, which is
 * then scored by every term. If all the postings fit within `MAX_POSTINGS`, the result is exact.
 */
import type { IndexTermCounts, TextSearch } from '@turnkeep/db'

/** BM25's usual parameters: how quickly repeats of a term stop counting, and how much a long item is penalised. */
const K1 = 1.2
const B = 0.75

const MAX_TERMS = 32
const MAX_POSTINGS = 16_000
const SHORTLIST_ITEMS = 200

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)

/** Returns undefined if no search index contains any of the terms. */
export function planSearch(indexes: readonly IndexTermCounts[], limit: number): TextSearch | undefined {
  const itemsByTerm = new Map<string, number>()
  for (const [term, items] of indexes.flatMap(({ termCounts }) => termCounts)) {
    itemsByTerm.set(term, (itemsByTerm.get(term) ?? 0) + items)
  }
  if (itemsByTerm.size === 0) return undefined
  const total = sum(indexes.map(({ items }) => items))
  const rarest = [...itemsByTerm].sort(([, a], [, b]) => a - b).slice(0, MAX_TERMS)

  let budget = MAX_POSTINGS
  const terms = new Map(
    rarest.map(([term, items], rank) => {
      // If the remaining terms do not all fit, each may use half of the remaining budget, and the last all of it.
      const remainingPostings = sum(rarest.slice(rank).map(([, count]) => count))
      const postingsToRead = Math.min(
        items,
        remainingPostings <= budget || remainingPostings === items ? budget : budget / 2,
      )
      budget -= postingsToRead
      return [
        term,
        { weight: Math.log(1 + (total - items + 0.5) / (items + 0.5)), share: postingsToRead / items },
      ]
    }),
  )
  const lists = indexes.flatMap(({ id, termCounts }) =>
    termCounts.flatMap(([term, items]) => {
      const plan = terms.get(term)
      // The minimum lets a small index, such as one person's beside a large shared one, be read in full.
      const maxPostings = Math.max(Math.ceil(items * (plan?.share ?? 0)), SHORTLIST_ITEMS)
      return plan ? [{ indexId: id, term, weight: plan.weight, maxPostings }] : []
    }),
  )
  const readsAllPostings = [...terms.values()].every(({ share }) => share === 1)
  return {
    lists,
    weights: [...terms].map(([term, { weight }]) => ({ term, weight })),
    base: K1 * (1 - B),
    slope: (K1 * B * total) / sum(indexes.map(({ length }) => length)),
    shortlist: readsAllPostings ? limit : Math.max(limit, SHORTLIST_ITEMS),
    limit,
  }
}
