import stringWidth from 'string-width'
import type { JsonFlag } from '../flags.ts'
import { jsonLine, oneLine, printable, styled } from './text.ts'

/** Long text is cut short, unless it is marked as `whole`. */
type Cell = string | null | { whole: string }

/** Each heading, with the way to read its cell from an item. */
export type Columns<T> = Record<string, (item: T) => Cell>

const MAX_CELL_CHARS = 60

function cell(text: Cell): string {
  if (text !== null && typeof text === 'object') return oneLine(text.whole)
  const characters = [...printable(text ?? '-').replace(/\s+/g, ' ')]
  return characters.slice(0, MAX_CELL_CHARS).join('') + (characters.length > MAX_CELL_CHARS ? '…' : '')
}

export function formatTable<T>(columns: Columns<T>, items: T[]): string {
  const readers = Object.values(columns)
  const rows = [Object.keys(columns), ...items.map((item) => readers.map((read) => cell(read(item))))]
  const widths = readers.map((_, at) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[at] ?? '')), 0),
  )
  const pad = (text: string, at: number): string => text + ' '.repeat((widths[at] ?? 0) - stringWidth(text))
  const [head = '', ...body] = rows.map((row) => row.map(pad).join('  ').trimEnd())
  return `${[styled('bold', head), ...body].join('\n')}\n`
}

/** A table for people, or with `--json` one object a line. */
export function printList<T>(noun: string, columns: Columns<T>, items: T[], { json }: JsonFlag): void {
  if (json) process.stdout.write(items.map(jsonLine).join(''))
  else if (items.length > 0) process.stdout.write(formatTable(columns, items))
  else console.error(`There are no ${noun}.`)
}

/** A sentence for people, or with `--json` the object that it is about. */
export function printResult(sentence: string, item: object, { json }: JsonFlag): void {
  process.stdout.write(json ? jsonLine(item) : `${printable(sentence)}\n`)
}
