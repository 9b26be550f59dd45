/** Ranks tools for a query by BM25 over their names, descriptions and the names of their arguments. */
import type { ToolSpec } from '@turnkeep/contracts'
import { stem } from 'porter2'
import { asSchema } from '../../json-schema/references.ts'
import { createPacer } from '../../models/limits.ts'
import { wordsOf } from './words.ts'

/** Of a description, and again of the arguments' names. It bounds the work that a source can cause. */
const MAX_INDEXED_CHARS = 1000
const MAX_QUERY_TERMS = 32
/** A word of a tool's name counts as this many of its description. */
const NAME_WEIGHT = 4
const ARGUMENT_WEIGHT = 0.5
/** From this length, "repo" and "repository" match, at `PREFIX_WEIGHT`. */
const MIN_PREFIX_CHARS = 4
const PREFIX_WEIGHT = 0.8
/** BM25's usual constants: how soon a repeated word stops counting, and how much a long text is discounted. */
const [K1, B] = [1.2, 0.75]

/** The best first. Tools that share no word with the query are left out. */
export type Ranker = (query: string) => ToolSpec[]

function weightsOf({ name, description, input }: ToolSpec): Map<string, number> {
  const fields: [string, number][] = [
    [name, NAME_WEIGHT],
    [description, 1],
    [Object.keys(asSchema(input.properties)).join(' '), ARGUMENT_WEIGHT],
  ]
  const weights = new Map<string, number>()
  for (const [text, weight] of fields)
    for (const term of wordsOf(text.slice(0, MAX_INDEXED_CHARS)).map(stem))
      weights.set(term, (weights.get(term) ?? 0) + weight)
  return weights
}

function closeness(asked: string, term: string): number {
  if (asked === term) return 1
  const isLongEnough = Math.min(asked.length, term.length) >= MIN_PREFIX_CHARS
  return isLongEnough && (term.startsWith(asked) || asked.startsWith(term)) ? PREFIX_WEIGHT : 0
}

export async function createRanker(tools: readonly ToolSpec[]): Promise<Ranker> {
  const postings = new Map<string, { tool: ToolSpec; weight: number; length: number }[]>()
  const pace = createPacer()
  let totalLength = 0
  for (const tool of tools) {
    const weights = weightsOf(tool)
    totalLength += weights.size
    for (const [term, weight] of weights) {
      const list = postings.get(term) ?? []
      list.push({ tool, weight, length: weights.size })
      postings.set(term, list)
    }
    await pace()
  }
  const meanLength = totalLength / tools.length

  /** Each tool's score for one word of the query: that of its best match. */
  function scoresFor(asked: string): Map<ToolSpec, number> {
    const matches = new Map<ToolSpec, number>()
    for (const [term, list] of postings) {
      const factor = closeness(asked, term)
      if (factor === 0) continue
      for (const { tool, weight, length } of list) {
        const match = (factor * weight) / (weight + K1 * (1 - B + (B * length) / meanLength))
        matches.set(tool, Math.max(match, matches.get(tool) ?? 0))
      }
    }
    const rarity = Math.log(1 + (tools.length - matches.size + 0.5) / (matches.size + 0.5))
    return new Map([...matches].map(([tool, match]) => [tool, match * rarity]))
  }

  return (query) => {
    const scores = new Map<ToolSpec, number>()
    for (const asked of [...new Set(wordsOf(query).map(stem))].slice(0, MAX_QUERY_TERMS))
      for (const [tool, score] of scoresFor(asked)) scores.set(tool, (scores.get(tool) ?? 0) + score)
    return [...scores].sort(([, a], [, b]) => b - a).map(([tool]) => tool)
  }
}
