import type { Token } from 'markdown-it'
import { urlOf } from './parser.ts'

export type Style = 'bold' | 'italic' | 'strike'

/** A run of text that looks the same throughout. Its styles go from the outermost inwards. */
export interface Span {
  text: string
  styles: Style[]
  code?: boolean
  url?: string
}

const STYLES: Record<string, Style> = { strong: 'bold', em: 'italic', s: 'strike' }

/** Flattens inline tokens. A link or an image is one span, since Slack has no styles within a label. */
export function spansOf(tokens: Token[]): Span[] {
  const spans: Span[] = []
  const open = new Map<Style, number>()
  let link: Span | undefined

  function add(span: Span): void {
    if (link) link.text += span.text
    else if (span.text) spans.push(span)
  }

  for (const token of tokens) {
    const style = STYLES[token.tag]
    const styles = [...open.keys()]
    if (style) {
      const depth = (open.get(style) ?? 0) + token.nesting
      if (depth > 0) open.set(style, depth)
      else open.delete(style)
    } else if (token.type === 'link_open') {
      // A bare URL stays text, which the platforms link by themselves.
      if (token.markup !== 'linkify') link ??= { text: '', styles, url: urlOf(token) }
    } else if (token.type === 'link_close') {
      const closed = link
      link = undefined
      if (closed) add(labelled(closed))
    } else if (token.type === 'image') {
      add(labelled({ text: plainText(spansOf(token.children ?? [])), styles, url: urlOf(token) }))
    } else {
      const text = token.type === 'hardbreak' ? '\n' : token.content
      add({ text, styles, code: token.type === 'code_inline' })
    }
  }
  return spans
}

/** Joins neighbours that look alike, so that escaping sees a mention that was written in pieces. */
export function joined(spans: Span[]): Span[] {
  const result: Span[] = []
  for (const span of spans) {
    const last = result.at(-1)
    if (last && looksAlike(last, span)) last.text += span.text
    else result.push({ ...span })
  }
  return result
}

function looksAlike(a: Span, b: Span): boolean {
  return !a.url && !b.url && !a.code === !b.code && a.styles.join() === b.styles.join()
}

function labelled(link: Span): Span {
  return { ...link, text: link.text.replace(/\s+/g, ' ').trim() || (link.url ?? '') }
}

/** The text without styles, and with each link's address spelled out. */
export function plainText(spans: Span[]): string {
  return spans.map(({ text, url }) => (url && url !== text ? `${text} (${url})` : text)).join('')
}
