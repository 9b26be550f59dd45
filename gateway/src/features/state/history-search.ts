import type { Copy } from '@turnkeep/contracts'
import { type HistoryHit, searchHistory } from '@turnkeep/db'
import { mayBeDelayed, SEARCH_TOOLS, WITHHELD } from '@turnkeep/runtime'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, hasSummary } from '../../core/actions/gateway-tool.ts'
import { excerptWithout, type Quotable, readQuotable, recordQuotes } from '../../core/transcript/copies.ts'

const MAX_TERMS = 12
const MAX_HITS = 8
const EXCERPT_RADIUS_CHARACTERS = 250

const wordSegmenter = new Intl.Segmenter(undefined, { granularity: 'word' })
const speakers: Record<string, string> = { 'message.user': 'user', 'model.response': 'you' }

function termsOf(query: string): string[] {
  const found = [...wordSegmenter.segment(query)].filter(({ isWordLike }) => isWordLike).slice(0, MAX_TERMS)
  // Under the C locale, Postgres lowercases only ASCII. So a word is also looked for with its other capitals unchanged.
  const spellings = found.flatMap(({ segment }) => [
    segment.toLowerCase(),
    segment.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  ])
  return [...new Set(spellings)]
}

/** An excerpt of the hit, around the longest search term in it. Undefined if its terms are all in withheld text. */
function describeHit(
  { seq, type, at, text }: HistoryHit,
  terms: string[],
  findWithheld: Quotable['findWithheld'],
): string | undefined {
  const lowered = text.toLowerCase()
  const position =
    terms
      .toSorted((a, b) => b.length - a.length)
      .map((term) => lowered.indexOf(term))
      .find((index) => index >= 0) ?? 0
  const start = Math.max(0, position - EXCERPT_RADIUS_CHARACTERS)
  const end = position + EXCERPT_RADIUS_CHARACTERS
  const shown = excerptWithout(text, [start, end], findWithheld)
  const rest = shown.replaceAll(WITHHELD, ' ').toLowerCase()
  if (shown.includes(WITHHELD) && !terms.some((term) => rest.includes(term))) return undefined
  const excerpt = `${start > 0 ? '…' : ''}${shown}${end < text.length ? '…' : ''}`
  return `[#${seq}, ${at.toISOString().slice(0, 16)}Z, ${speakers[type] ?? 'tool'}] ${excerpt}`
}

export const historySearch: GatewayTool = defineGatewayTool({
  name: 'history_search',
  description: 'Search the earlier part of this conversation, of which you now see only a summary.',
  input: z.object({ query: z.string().min(1).max(500).describe('Words that the passage would hold.') }),
  effect: 'read',
  implied: true,
  resultClass: 'quotedTranscript',
  isOffered: hasSummary,
  async run({ query }, { conversation, turn, agent }) {
    const { db, row } = conversation
    const terms = termsOf(query)
    const hits = await searchHistory(db, row, {
      after: row.freshAfter,
      through: row.historyAfter,
      terms,
      limit: MAX_HITS,
      // Those results are copies, which may be outdated or forgotten, and which viewers could then read.
      exceptTools: [...SEARCH_TOOLS.keys()],
    })
    const reader = { name: row.agent, collections: agent.knowledge }
    const [excerpts, copies]: [string[], Copy[]] = [[], []]
    for (const hit of hits) {
      const isDelayed = mayBeDelayed(hit.type, hit.source)
      const { findWithheld, readable } = await readQuotable(db, row, reader, hit.seq, { isDelayed })
      const excerpt = describeHit(hit, terms, findWithheld)
      if (excerpt !== undefined) excerpts.push(excerpt)
      copies.push(...readable)
    }
    const text = excerpts.join('\n\n')
    recordQuotes(conversation, turn.id, text, copies)
    return { text: text || 'Nothing matches.' }
  },
})
