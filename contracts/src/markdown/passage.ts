import type { Block, Code, Prose } from './blocks.ts'
import { breakFences, type Dialect } from './dialect.ts'
import { joined, plainText, type Span } from './spans.ts'

/**
 * A block that can render any range of its text by itself, with its fences, style marks and margin. Cuts are made in
 * `text`, before any escaping, so no cut can fall inside an entity or leave a style mark open.
 */
export interface Passage {
  text: string
  write(from: number, to: number): string
  /** If `offset` is inside a link or inline code, the start of that span. Otherwise `offset`. */
  cutBefore(offset: number): number
}

export function passageOf(block: Block, dialect: Dialect): Passage {
  return block.kind === 'code' ? codePassage(block, dialect) : prosePassage(block, dialect)
}

function codePassage({ code, language, header = '' }: Code, dialect: Dialect): Passage {
  const repeats =
    header !== '' && dialect.size(dialect.codeBlock(breakFences(header), '')) < dialect.limit / 3
  return {
    text: code,
    write(from, to) {
      const repeated = repeats && from >= header.length ? header : ''
      return dialect.codeBlock(breakFences(repeated + code.slice(from, to)), language)
    },
    cutBefore: (offset) => offset,
  }
}

function prosePassage(block: Prose, dialect: Dialect): Passage {
  const { heading = 0, margin = { first: '', rest: '' } } = block
  const bold = heading > dialect.headingLevels
  const quote = block.quoted ? '> ' : ''
  const hashes = heading && !bold ? `${'#'.repeat(heading)} ` : ''

  const shown = block.spans.map((span) => writable(bold ? inBold(span) : span, dialect))
  let text = ''
  const spans = joined(shown).map((span) => {
    const start = text.length
    text += span.text
    return Object.assign(span, { start })
  })

  /** The index of the span that holds `offset`. */
  function indexAt(offset: number): number {
    let [low, high] = [0, spans.length]
    while (high - low > 1) {
      const middle = (low + high) >> 1
      if ((spans[middle]?.start ?? 0) <= offset) low = middle
      else high = middle
    }
    return low
  }

  function linesOf(from: number, to: number): Span[][] {
    const lines: Span[][] = [[]]
    for (const { start, text, styles, code, url } of spans.slice(indexAt(from), indexAt(to) + 1)) {
      const pieces = text.slice(Math.max(0, from - start), to - start).split('\n')
      for (const [index, piece] of pieces.entries()) {
        if (index > 0) lines.push([])
        if (piece) lines.at(-1)?.push({ text: piece, styles, code, url })
      }
    }
    return lines
  }

  return {
    text,
    write: (from, to) =>
      linesOf(from, to)
        .map((line, index) => {
          const lead = from === 0 && index === 0 ? margin.first : margin.rest
          return quote + lead + hashes + breakFences(dialect.line(writeLine(line, dialect)))
        })
        .join('\n'),
    cutBefore(offset) {
      const span = spans[indexAt(offset)]
      return span && (span.url || span.code) && offset < text.length ? span.start : offset
    },
  }
}

function inBold(span: Span): Span {
  return { ...span, styles: ['bold', ...span.styles.filter((style) => style !== 'bold')] }
}

/** Code or a link becomes text if the platform would not show it, or an address would fill a message. */
function writable(span: Span, dialect: Dialect): Span {
  const { text, url, styles } = span
  if (span.code && !dialect.canInline(text)) return { text, styles }
  if (!url) return span
  const stays = dialect.canLink(text, url) && dialect.size(dialect.link('', url)) < dialect.limit * 0.75
  return stays ? span : { text: plainText([span]), styles }
}

/** Writes the spans of one line. Neighbouring spans that share the style at `depth` go inside one pair of its marks. */
function writeLine(spans: Span[], dialect: Dialect, depth = 0): string {
  const groups: Span[][] = []
  for (const span of spans) {
    const group = groups.at(-1)
    if (group && group[0]?.styles[depth] === span.styles[depth]) group.push(span)
    else groups.push([span])
  }
  return groups
    .map((group) => {
      const style = group[0]?.styles[depth]
      if (style) return marked(writeLine(group, dialect, depth + 1), dialect.marks[style])
      return group.map((span) => writeSpan(span, dialect)).join('')
    })
    .join('')
}

function writeSpan({ text, url, code }: Span, dialect: Dialect): string {
  if (url) return dialect.link(text, url)
  return code ? dialect.inlineCode(text) : dialect.text(text)
}

/** Puts the marks inside any surrounding spaces, because a mark works only where it touches the text. */
function marked(text: string, mark: string): string {
  const core = text.trim()
  return core ? text.replace(core, () => mark + core + mark) : text
}
