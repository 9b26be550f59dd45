import type { Token } from 'markdown-it'
import stringWidth from 'string-width'
import { plainText, spansOf } from './spans.ts'

/** A longer cell overflows its column, so that it does not widen every row. */
const MAX_COLUMN_WIDTH = 40
/** A table that padding would make this many times longer stays as it was written. */
const MAX_GROWTH = 5

interface Cell {
  text: string
  width: number
  alignment: string
}

/** The lines of a table for a fixed-width font: its header, a rule, then its rows. */
export function tableLines(tokens: Token[], source: string[]): string[] {
  const rows: Cell[][] = []
  let alignment = ''
  for (const token of tokens) {
    if (token.type === 'tr_open') rows.push([])
    else if (token.type !== 'inline') alignment = String(token.attrGet('style'))
    else {
      const text = plainText(spansOf(token.children ?? []))
      rows.at(-1)?.push({ text, width: stringWidth(text.slice(0, 2 * MAX_COLUMN_WIDTH)), alignment })
    }
  }
  const [header = [], ...body] = rows
  // The parser drops the extra cells of a row that is longer than the header, so such a table stays as written.
  if (source.slice(2).some((line) => cellCount(line) > header.length)) return source

  const widths = header.map((_, column) =>
    rows.reduce((widest, row) => Math.min(MAX_COLUMN_WIDTH, Math.max(widest, row[column]?.width ?? 0)), 1),
  )
  const aligned = rows.length * widths.reduce((sum, width) => sum + width + 3, 0)
  if (aligned > MAX_GROWTH * source.join().length + 2000) return source

  const line = (row: Cell[]) =>
    row
      .map((cell, column) => padded(cell, widths[column] ?? 0))
      .join(' | ')
      .trimEnd()
  return [line(header), widths.map((width) => '-'.repeat(width)).join('-|-'), ...body.map(line)]
}

function cellCount(line: string): number {
  return line
    .replace(/^[\s>]*\|?/, '')
    .trimEnd()
    .split(/(?<!\\)\|(?!$)/).length
}

function padded({ text, width, alignment }: Cell, column: number): string {
  const spare = Math.max(0, column - width)
  const before = alignment.endsWith('right') ? spare : alignment.endsWith('center') ? spare >> 1 : 0
  return ' '.repeat(before) + text + ' '.repeat(spare - before)
}
