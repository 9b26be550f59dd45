/**
 * Plans a BM25 search whose work is bounded. Rare terms are read whole and common ones in part. That gives a
 * shortlist, which is then scored by every term. While all postings fit the budget, the result is exact.
 */
import type { IndexTermCounts, TextSearch } from '@turnkeep/db'

const K1 = 1.2
const B = 0.75

const MAX_TERMS = 32
const MAX_POSTINGS = 16_000
const SHORTLIST = 200

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)

/** Undefined when no shelf holds any of the terms. */
export function planSearch(shelves: readonly IndexTermCounts[], limit: number): TextSearch | undefined {
  const holders = new Map<string, number>()
  for (const [term, items] of shelves.flatMap(({ holding }) => holding)) {
    holders.set(term, (holders.get(term) ?? 0) + items)
  }
  if (holders.size === 0) return undefined
  const total = sum(shelves.map(({ items }) => items))
  const rarest = [...holders].sort(([, a], [, b]) => a - b).slice(0, MAX_TERMS)

  let budget = MAX_POSTINGS
  const terms = new Map(
    rarest.map(([term, items], place) => {
      // Each term may take half of what is left, and the last all of it.
      const rest = sum(rarest.slice(place).map(([, count]) => count))
      const read = Math.min(items, rest <= budget || rest === items ? budget : budget / 2)
      budget -= read
      return [term, { weight: Math.log(1 + (total - items + 0.5) / (items + 0.5)), share: read / items }]
    }),
  )
  const lists = shelves.flatMap(({ id: shelf, holding }) =>
    holding.flatMap(([term, items]) => {
      const plan = terms.get(term)
      // A small shelf, such as a person's beside a large agent-wide one, is read whole.
      const most = Math.max(Math.ceil(items * (plan?.share ?? 0)), SHORTLIST)
      return plan ? [{ shelf, term, weight: plan.weight, most }] : []
    }),
  )
  const isWhole = [...terms.values()].every(({ share }) => share === 1)
  return {
    lists,
    weights: [...terms].map(([term, { weight }]) => ({ term, weight })),
    base: K1 * (1 - B),
    slope: (K1 * B * total) / sum(shelves.map(({ length }) => length)),
    shortlist: isWhole ? limit : Math.max(limit, SHORTLIST),
    limit,
  }
}
