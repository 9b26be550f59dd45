/** Cuts Markdown or plain text into passages that make sense alone: each starts with the headings above it. */
import { truncate } from '@turnkeep/runtime'

export const LONGEST_PASSAGE = 1000
/** A longer line is text, whatever it starts with. */
const LONGEST_HEADING = 200

/** Where to cut, the best first: after a paragraph, a sentence, a line, a word. */
const BREAKS = [/\n\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g]

interface Section {
  headings: { level: number; title: string }[]
  lines: string[]
}

function sectionsOf(text: string): Section[] {
  let section: Section = { headings: [], lines: [] }
  const sections = [section]
  let fence: string | undefined
  for (const line of text.split(/\r\n?|\n/)) {
    const marks = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, LONGEST_HEADING))?.[1]
    if (marks && (fence === undefined || marks.startsWith(fence))) fence = fence ? undefined : marks
    const canBeHeading = fence === undefined && line.length <= LONGEST_HEADING
    const [, hashes, title] = (canBeHeading && /^(#{1,6})\s+(\S.*)/.exec(line)) || []
    if (hashes && title) {
      const above = section.headings.filter(({ level }) => level < hashes.length)
      section = { headings: [...above, { level: hashes.length, title: title.trim() }], lines: [] }
      sections.push(section)
    } else {
      section.lines.push(line.trimEnd())
    }
  }
  return sections
}

/** The length of the first piece of `window`, which is at least half of it. */
function cutPoint(window: string): number {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1)
    if (last && last.index >= window.length / 2) return last.index + last[0].length
  }
  return window.length
}

function* piecesOf(body: string): Generator<string> {
  for (let start = 0; start < body.length; ) {
    const window = truncate(body.slice(start, start + LONGEST_PASSAGE + 1), LONGEST_PASSAGE)
    const length = start + window.length === body.length ? window.length : cutPoint(window)
    const piece = window.slice(0, length).trim()
    if (piece) yield piece
    start += length
  }
}

export function passagesOf(text: string): string[] {
  return sectionsOf(text.replace(/^\ufeff/, '')).flatMap(({ headings, lines }, at, sections) => {
    const trail = headings.map(({ title }) => title).join(' > ')
    const pieces = [
      ...piecesOf(
        lines
          .join('\n')
          .replace(/\n{3,}/g, '\n\n')
          .trim(),
      ),
    ]
    if (pieces.length > 0) return pieces.map((piece) => (trail ? `${trail}\n\n${piece}` : piece))
    const leadsOn = (sections[at + 1]?.headings.length ?? 0) > headings.length
    return trail && !leadsOn ? [trail] : []
  })
}
