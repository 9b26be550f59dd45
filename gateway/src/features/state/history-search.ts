import { type HistoryHit, searchHistory } from '@turnkeep/db'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, hasSummary } from '../../core/actions/gateway-tool.ts'

const MAX_TERMS = 12
const MAX_HITS = 8
const AROUND = 250

const words = new Intl.Segmenter(undefined, { granularity: 'word' })
const speakers: Record<string, string> = { 'message.user': 'user', 'model.response': 'you' }

function termsOf(query: string): string[] {
  const found = [...words.segment(query)].filter(({ isWordLike }) => isWordLike).slice(0, MAX_TERMS)
  // Under the C locale Postgres lowers only ASCII, so other capitals are also looked for as they were written.
  const spellings = found.flatMap(({ segment }) => [
    segment.toLowerCase(),
    segment.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  ])
  return [...new Set(spellings)]
}

/** The part around the longest term that it holds. */
function describe({ seq, type, at, text }: HistoryHit, terms: string[]): string {
  const lowered = text.toLowerCase()
  const place =
    terms
      .toSorted((a, b) => b.length - a.length)
      .map((term) => lowered.indexOf(term))
      .find((index) => index >= 0) ?? 0
  const [start, end] = [Math.max(0, place - AROUND), place + AROUND]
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
      // Or a memory would come back after it was forgotten, and viewers could read it.
      exceptTools: [...resultClasses].flatMap(([tool, dataClass]) => (dataClass === 'memory' ? [tool] : [])),
    })
    return { text: hits.map((hit) => describe(hit, terms)).join('\n\n') || 'Nothing matches.' }
  },
})
