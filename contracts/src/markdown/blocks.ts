/** Markdown as a flat list of blocks. Chat platforms nest nothing, so nesting becomes a margin. */
import type { Token } from 'markdown-it'
import { tokenize, urlsIn } from './parser.ts'
import { type Span, spansOf } from './spans.ts'
import { tableLines } from './table.ts'

export interface Prose {
  kind: 'prose'
  /** The line breaks between this block and the previous one, when both are in one message. */
  gap: string
  spans: Span[]
  heading?: number
  quoted?: boolean
  /** The margin of the first line, with any list markers, and that of the others. */
  margin?: { first: string; rest: string }
}

export interface Code {
  kind: 'code'
  gap: string
  code: string
  language: string
  /** The first lines of `code`, if they are to be repeated after a cut. */
  header?: string
}

export type Block = Prose | Code

const RULE = '──────────'
const LANGUAGE = /^[\w+#.-]{1,30}(?!\S)/
const TASK = /^\[([ xX])\] /

export function blocksOf(source: string, bullet: string): Block[] {
  const tokens = tokenize(source)
  return tokens ? new Flattener(source, bullet).read(tokens) : [plainBlock(source)]
}

export function plainBlock(text: string): Prose {
  return { kind: 'prose', gap: '', spans: [{ text, styles: [] }] }
}

class Flattener {
  readonly #blocks: Block[] = []
  readonly #lines: string[]
  readonly #bullet: string
  /** The open lists: the number that each began with, and how many items it has had. */
  readonly #lists: { start: string; count: number }[] = []
  /** The open items. `shown` is set once a line has carried the marker. */
  readonly #items: { marker: string; shown: boolean }[] = []
  #quotes = 0

  constructor(source: string, bullet: string) {
    this.#lines = source.split('\n')
    this.#bullet = bullet
  }

  read(tokens: Token[]): Block[] {
    const linked = new Set(urlsIn(tokens))
    let table: number | undefined
    for (const [index, token] of tokens.entries()) {
      if (token.type === 'table_open') table = index
      else if (table === undefined) this.#take(token, tokens[index - 1], linked)
      else if (token.type === 'table_close') {
        this.#table(tokens.slice(table, index))
        table = undefined
      }
    }
    return this.#blocks
  }

  #take(token: Token, previous: Token | undefined, linked: Set<string>): void {
    switch (token.type) {
      case 'blockquote_open':
      case 'blockquote_close':
        this.#quotes += token.nesting
        break
      case 'bullet_list_open':
      case 'ordered_list_open':
        this.#lists.push({ start: '', count: 0 })
        break
      case 'bullet_list_close':
      case 'ordered_list_close':
        this.#lists.pop()
        break
      case 'list_item_open':
        this.#items.push({ marker: `${this.#marker(token)} `, shown: false })
        break
      case 'list_item_close':
        this.#showMarkers(token)
        this.#items.pop()
        break
      case 'inline':
        this.#inline(token, previous)
        break
      case 'fence':
      case 'code_block':
        this.#code(token, token.content.replace(/\n$/, ''))
        break
      case 'hr':
        this.#prose(token, plainBlock(RULE).spans)
        break
      case 'reference_definition': {
        // A link definition that nothing refers to is kept as text, because it is often part of a list of sources.
        const text = this.#source(token).join('\n')
        if (!text.split(/[\s<>]+/).some((word) => linked.has(word)))
          this.#prose(token, plainBlock(text).spans)
      }
    }
  }

  /** An item keeps its number. If the list repeats one number ("1.", "1.", "1."), the items are counted up from it. */
  #marker({ info: number, markup }: Token): string {
    const list = this.#lists.at(-1)
    if (!list || !number) return this.#bullet
    list.start ||= number
    const index = list.count++
    return (index > 0 && number === list.start ? Number(number) + index : number) + markup
  }

  #inline(token: Token, opening: Token | undefined): void {
    const spans = spansOf(token.children ?? [])
    const [first] = spans
    if (!first) return
    if (opening?.type === 'heading_open') {
      this.#prose(token, spans, Number(opening.tag.slice(1)))
      return
    }
    if (this.#items.at(-1)?.shown === false && !first.code) {
      first.text = first.text.replace(TASK, (_, mark) => (mark === ' ' ? '☐ ' : '☑ '))
    } else if (token.level === 1) {
      // The parser trims a paragraph, so the spaces around it are put back.
      const text = this.#source(token).join('\n')
      spans.unshift({ text: /^ */.exec(text)?.[0] ?? '', styles: [] })
      spans.push({ text: text.slice(text.trimEnd().length), styles: [] })
    }
    this.#prose(token, spans)
  }

  #table(tokens: Token[]): void {
    const [opening] = tokens
    if (!opening) return
    const lines = tableLines(tokens, this.#source(opening))
    this.#code(opening, lines.join('\n'), `${lines.slice(0, 2).join('\n')}\n`)
  }

  #code(token: Token, code: string, header?: string): void {
    const info = token.info.trim()
    const language = LANGUAGE.exec(info)?.[0] ?? ''
    // The rest of the fence's line may be a file name or the start of the code, so it is kept.
    const caption = info.slice(language.length).trim()
    if (caption) this.#prose(token, plainBlock(caption).spans)
    if (!code.trim()) return
    // A fence works only at the start of a line.
    const gap = caption || this.#showMarkers(token) ? '\n' : this.#gapBefore(token)
    this.#blocks.push({ kind: 'code', gap, code, language, header })
  }

  /** Writes the list markers that no line has shown yet on a line of their own. Returns whether there were any. */
  #showMarkers(token: Token): boolean {
    const waiting = this.#items.at(-1)?.shown === false
    if (waiting) this.#prose(token, [])
    return waiting
  }

  #prose(token: Token, spans: Span[], heading?: number): void {
    const margin = { first: '', rest: '' }
    for (const item of this.#items) {
      const indent = ' '.repeat(Math.min(4, item.marker.length))
      margin.first += item.shown ? indent : item.marker
      margin.rest += indent
      item.shown = true
    }
    const quoted = this.#quotes > 0
    this.#blocks.push({ kind: 'prose', gap: this.#gapBefore(token), spans, heading, quoted, margin })
  }

  /** As many empty lines as the source has before `token`. */
  #gapBefore(token: Token): string {
    let gap = '\n'
    for (let line = (token.map?.[0] ?? 0) - 1; /^[\s>]*$/.test(this.#lines[line] ?? 'start'); line--) {
      gap += '\n'
    }
    return gap
  }

  #source({ map }: Token): string[] {
    return map ? this.#lines.slice(...map) : []
  }
}
