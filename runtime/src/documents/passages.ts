/** Cuts Markdown or plain text into passages that make sense alone: each starts with the headings above it. */
import { truncate } from '../tools/presentation.ts'

export const MAX_PASSAGE_CHARACTERS = 1000
/** A longer line is treated as plain text, even if it starts with `#`. */
const MAX_HEADING_CHARACTERS = 200

/** Where to cut a long text, in order of preference: after a paragraph, a sentence, a line or a word. */
const BREAKS = [/\n\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g]

interface Section {
  headings: { level: number; title: string }[]
  lines: string[]
}

function sectionsOf(text: string): Section[] {
  let section: Section = { headings: [], lines: [] }
  const sections = [section]
  let openFence: string | undefined
  for (const line of text.split(/\r\n?|\n/)) {
    const fenceMarks = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, MAX_HEADING_CHARACTERS))?.[1]
    if (fenceMarks && (openFence === undefined || fenceMarks.startsWith(openFence)))
      openFence = openFence ? undefined : fenceMarks
    const canBeHeading = openFence === undefined && line.length <= MAX_HEADING_CHARACTERS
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

/** Where to cut `window`: at the best break in its second half, or else at its end. */
function cutPoint(window: string): number {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1)
    if (last && last.index >= window.length / 2) return last.index + last[0].length
  }
  return window.length
}

function* piecesOf(body: string): Generator<string> {
  for (let start = 0; start < body.length; ) {
    const window = truncate(body.slice(start, start + MAX_PASSAGE_CHARACTERS + 1), MAX_PASSAGE_CHARACTERS)
    const length = start + window.length === body.length ? window.length : cutPoint(window)
    const piece = window.slice(0, length).trim()
    if (piece) yield piece
    start += length
  }
}

export function passagesOf(text: string): string[] {
  return sectionsOf(text.replace(/^\ufeff/, '')).flatMap(({ headings, lines }, at, sections) => {
    const headingPath = headings.map(({ title }) => title).join(' > ')
    const pieces = [
      ...piecesOf(
        lines
          .join('\n')
          .replace(/\n{3,}/g, '\n\n')
          .trim(),
      ),
    ]
    if (pieces.length > 0) return pieces.map((piece) => (headingPath ? `${headingPath}\n\n${piece}` : piece))
    // A heading with no text is a passage by itself, unless a subheading follows that repeats it.
    const hasSubsection = (sections[at + 1]?.headings.length ?? 0) > headings.length
    return headingPath && !hasSubsection ? [headingPath] : []
  })
}

/** `passagesOf` as a task. Undefined if there are more than `maxPassages`, which are then not copied between threads. */
export function splitDocument({
  text,
  maxPassages,
}: {
  text: string
  maxPassages: number
}): string[] | undefined {
  const passages = passagesOf(text)
  return passages.length > maxPassages ? undefined : passages
}
