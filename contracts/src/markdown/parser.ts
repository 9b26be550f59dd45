/** The Markdown parser. It keeps what an HTML renderer would drop, and gives up on input that would cost too much. */
import MarkdownIt, { type StateBlock, type Token } from 'markdown-it'

/** A quote takes one level, and a list two. */
const MAX_LEVEL = 24
const MAX_TOKENS = 50_000
/** This much text is already a hundred messages on Discord. */
const MAX_SOURCE_CHARS = 200_000
const FOOTNOTE = /^\[\^[^\]\s]+\]:/

class TooComplex extends Error {}

// Past `maxNesting` the parser drops blocks silently, so `guard` has to come first.
const parser = new MarkdownIt({ linkify: true, maxNesting: MAX_LEVEL + 4 })
parser.validateLink = (url) => /^(https?:\/\/|mailto:)./i.test(url)
parser.normalizeLinkText = (text) => text
// Spaces around a line break stay as written.
parser.inline.ruler.disable('newline')
// The inline rule of the same name stays, and keeps `__init__` in a bare URL from turning bold.
parser.core.ruler.disable(['linkify', 'strip_references'])
parser.block.ruler.before('table', 'guard', guard)
parser.block.ruler.before('reference', 'footnote', footnote)

function guard(state: StateBlock): boolean {
  if (state.level > MAX_LEVEL || state.tokens.length > MAX_TOKENS) throw new TooComplex()
  return false
}

/** A footnote reads well as it is written, but would be taken for the definition of a link. */
function footnote(state: StateBlock, line: number): boolean {
  const content = state.getLines(line, line + 1, state.blkIndent, false).trim()
  if (!FOOTNOTE.test(content)) return false
  Object.assign(state.push('inline', '', 0), { content, map: [line, line + 1], children: [] })
  state.line = line + 1
  return true
}

/** The URL of each link and image among `tokens`. */
export function urlsIn(tokens: Token[]): string[] {
  return tokens.flatMap((token) => (token.children ?? []).flatMap((child) => urlOf(child) ?? []))
}

export function urlOf(token: Token): string | undefined {
  return (token.attrGet('href') ?? token.attrGet('src'))?.toString()
}

/** Undefined if `source` is too long, nests too deeply or would grow out of proportion. */
export function tokenize(source: string): Token[] | undefined {
  if (source.length > MAX_SOURCE_CHARS) return undefined
  try {
    const tokens = parser.parse(source, {})
    // One long definition can be referred to thousands of times.
    const linked = urlsIn(tokens).reduce((sum, url) => sum + url.length, 0)
    return linked > 4 * source.length + 20_000 ? undefined : tokens
  } catch (error) {
    if (error instanceof TooComplex) return undefined
    throw error
  }
}
