import { breakFences, type Dialect, ZERO_WIDTH_SPACE } from './dialect.ts'
import { splitMarkdown } from './split.ts'

/** Slack turns these words into pings wherever it parses text by itself, as it does in blocks. */
const GROUP_OR_URL = /(?<![a-z\d])@(?=(?:channel|everyone|here)(?![a-z\d]))|https?:\/\/[^\s<>]+/gi

const mrkdwn: Dialect = {
  // `chat.update` refuses text over 4,000, without naming the unit. Bytes are the strictest count.
  limit: 3900,
  size: (text) => Buffer.byteLength(text),
  marks: { bold: '*', italic: '_', strike: '~' },
  bullet: '•',
  headingLevels: 0,
  text: escapeMrkdwn,
  line: (written) => written,
  canLink: () => true,
  link: (label, url) => `<${escapeEntities(url)}${label === url ? '' : `|${escapeMrkdwn(label)}`}>`,
  canInline: (code) => !code.includes('`'),
  inlineCode: (code) => `\`${escapeEntities(code)}\``,
  codeBlock: (code) => `\`\`\`\n${escapeEntities(code)}\n\`\`\``,
}

/** Converts Markdown to Slack's mrkdwn, split into messages that each fit the `text` of a post or an update. */
export function splitForSlack(markdown: string): string[] {
  return splitMarkdown(markdown, mrkdwn)
}

/** Keeps `plain` from pinging anyone, hiding a link or opening a fence. Slack has no escape for `*_~`. */
export function escapeMrkdwn(plain: string): string {
  const defused = plain.replace(GROUP_OR_URL, (match) => (match === '@' ? match + ZERO_WIDTH_SPACE : match))
  return breakFences(escapeEntities(defused))
}

function escapeEntities(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
}
