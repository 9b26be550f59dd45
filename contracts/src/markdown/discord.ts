import { type Dialect, ZERO_WIDTH_SPACE } from './dialect.ts'
import { splitMarkdown } from './split.ts'

const MENTION = /@(?=everyone|here)|(?<=<)@(?=[!&]?\d)/g
/** Discord links a bare URL exactly as written, so an escape would become part of the address. */
const BARE_URL = /(https?:\/\/[^\s<`\\]+)/
/** Matches each character that Discord could read as markup in its position. */
const MARKUP = new RegExp(
  [
    /`/,
    /\\(?![a-z\d\s])/,
    /(?<! )\*|\*(?! )/,
    /(?<![a-z\d])_|_(?![a-z\d])/,
    /~(?=~)|(?<=~)~|\|(?=\|)|(?<=\|)\|/,
    // A masked link, or one in angle brackets that leads anywhere but the web.
    /(?<=\])\((?=\s*<?(?:[a-z][\w+.-]{0,30}:|$))/,
    /<(?=[a-z][\w+.-]{0,30}:\/)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
)
const BLOCK_START = /^( *)(?=(?:#{1,3}|-#|>|>>>|[-*]) )/gm

const discord: Dialect = {
  limit: 2000,
  size: (text) => text.length,
  marks: { bold: '**', italic: '*', strike: '~~' },
  bullet: '-',
  headingLevels: 3,
  text: escapeInline,
  line: escapeBlockStarts,
  // Discord masks only links to the web, and none whose label looks like an address or contains a bracket.
  canLink: (label, url) => /^http/i.test(url) && (label === url || !/:\/\/|[[\]]/.test(label)),
  link,
  canInline: () => true,
  inlineCode: (code) =>
    code.includes('`') ? `\`\` ${code.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`)} \`\`` : `\`${code}\``,
  codeBlock: (code, language) => `\`\`\`${language}\n${code}\n\`\`\``,
}

/** Converts Markdown to Discord's dialect, split into messages that each fit its limit. */
export function splitForDiscord(markdown: string): string[] {
  return splitMarkdown(markdown, discord).map(withoutNeedlessEscapes)
}

/** Escapes `plain` so that it shows literally and pings nobody. */
export function escapeDiscord(plain: string): string {
  return escapeBlockStarts(escapeInline(plain))
}

function escapeInline(plain: string): string {
  return plain
    .split(BARE_URL)
    .map((piece, index) =>
      index % 2
        ? piece.replace(MENTION, '%40').replaceAll('](', ']%28')
        : piece.replace(MARKUP, '\\$&').replace(MENTION, `@${ZERO_WIDTH_SPACE}`),
    )
    .join('')
}

function escapeBlockStarts(text: string): string {
  return text.replace(BLOCK_START, '$1\\')
}

function link(label: string, url: string): string {
  const address = url.replace(MENTION, '%40').replaceAll('(', '%28').replaceAll(')', '%29')
  return label === url ? `<${address}>` : `[${escapeInline(label)}](${address})`
}

/**
 * Drops the escape of a mark that occurs only once in the message, as in `5*3`, since it has nothing to pair with.
 */
function withoutNeedlessEscapes(part: string): string {
  const alone = (mark: string) => part.indexOf(mark) === part.lastIndexOf(mark)
  // A backslash in code is not an escape.
  if (!alone('`')) return part
  return part.replace(/\\([_`]|\*(?! ))/g, (escaped, mark) => (alone(mark) ? mark : escaped))
}
