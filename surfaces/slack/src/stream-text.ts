/** A stream takes Markdown and can only grow, while a draft is mrkdwn whose end may still change. */
import { ZERO_WIDTH_SPACE } from '@turnkeep/contracts/markdown'
import { unescapeMrkdwn } from './messages.ts'

const FENCE = '```'
/** A line up to its first mark that is not closed yet. */
const SETTLED = /^(?:[^*_~`[<]|(?<=\w)_|\*[^*]+\*|_[^_]+_|~[^~]+~|`[^`]+`|<[^>]*>|\[[^\]]*\](?=[^(]))*/
const CODE = /(```[\s\S]*?(?:```|$)|`[^`\n]+`)/

function settled(mrkdwn: string): string {
  // A block that is still being written comes with a closing fence, which its next line would displace.
  if (mrkdwn.endsWith(FENCE)) return mrkdwn.slice(0, -FENCE.length).trimEnd()
  const lineStart = mrkdwn.lastIndexOf('\n') + 1
  const line = SETTLED.exec(mrkdwn.slice(lineStart))?.[0] ?? ''
  // A line with no letter yet may still become a list's item, a heading or a table's rule.
  return (mrkdwn.slice(0, lineStart) + (/\p{L}/u.test(line) ? line : '')).trimEnd()
}

function proseAsMarkdown(mrkdwn: string): string {
  return mrkdwn
    .replace(/(?<![\w*~])([*~])(?=\S)([^*~\n]+)\1/g, '$1$1$2$1$1')
    .replace(/<([a-z]+:[^|>]+)(?:\|([^>]*))?>/gi, (_, url, label) => (label ? `[${label}](${url})` : url))
}

/** As much of a draft as its successors are likely to begin with. A zero-width space disarms each mention. */
export function streamText(mrkdwn: string): string {
  return settled(mrkdwn)
    .split(CODE)
    .map((piece, index) => unescapeMrkdwn(index % 2 === 0 ? proseAsMarkdown(piece) : piece))
    .join('')
    .replace(/<|(?<![\w/])@/g, `$&${ZERO_WIDTH_SPACE}`)
}
