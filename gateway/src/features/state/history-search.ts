import { type HistoryHit, searchHistory } from '@turnkeep/db'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, hasSummary } from '../../core/actions/gateway-tool.ts'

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

/** An excerpt of the hit, around the longest search term that it contains. */
function describeHit({ seq, type, at, text }: HistoryHit, terms: string[]): string {
  const lowered = text.toLowerCase()
  const position =
    terms
      .toSorted((a, b) => b.length - a.length)
      .map((term) => lowered.indexOf(term))
      .find((index) => index >= 0) ?? 0
  const [start, end] = [
    Math.max(0, position - EXCERPT_RADIUS_CHARACTERS),
    position + EXCERPT_RADIUS_CHARACTERS,
  ]
  const excerpt = `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`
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
  async run({ query }, { conversation: { db, row }, resultClasses }) {
    const terms = termsOf(query)
    const hits = await searchHistory(db, row, {
      after: row.freshAfter,
      through: row.historyAfter,
      terms,
      limit: MAX_HITS,
      // Otherwise a forgotten memory could be found again here, and viewers could read memories in the result.
      exceptTools: [...resultClasses].flatMap(([tool, dataClass]) => (dataClass === 'memory' ? [tool] : [])),
    })
    return { text: hits.map((hit) => describeHit(hit, terms)).join('\n\n') || 'Nothing matches.' }
  },
})
