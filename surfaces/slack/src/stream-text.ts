/**
 * Converts a draft for Slack's native streams. A stream takes Markdown and can only be appended to, while a draft is
 * mrkdwn whose end may still change. So only the draft's stable beginning is streamed.
 */
import { ZERO_WIDTH_SPACE } from '@turnkeep/contracts/markdown'
import { unescapeMrkdwn } from './mrkdwn.ts'

const FENCE = '```'
/** Matches a line up to its first mark that is not closed yet. */
const STABLE_PREFIX = /^(?:[^*_~`[<]|(?<=\w)_|\*[^*]+\*|_[^_]+_|~[^~]+~|`[^`]+`|<[^>]*>|\[[^\]]*\](?=[^(]))*/
const CODE = /(```[\s\S]*?(?:```|$)|`[^`\n]+`)/

function stablePart(mrkdwn: string): string {
  // An unfinished code block comes with a closing fence, which the block's next line would displace.
  if (mrkdwn.endsWith(FENCE)) return mrkdwn.slice(0, -FENCE.length).trimEnd()
  const lineStart = mrkdwn.lastIndexOf('\n') + 1
  const line = STABLE_PREFIX.exec(mrkdwn.slice(lineStart))?.[0] ?? ''
  // A line with no letter yet may still become a list's item, a heading or a table's rule.
  return (mrkdwn.slice(0, lineStart) + (/\p{L}/u.test(line) ? line : '')).trimEnd()
}

function proseAsMarkdown(mrkdwn: string): string {
  return mrkdwn
    .replace(/(?<![\w*~])([*~])(?=\S)([^*~\n]+)\1/g, '$1$1$2$1$1')
    .replace(/<([a-z]+:[^|>]+)(?:\|([^>]*))?>/gi, (_, url, label) => (label ? `[${label}](${url})` : url))
}

/**
 * The part of a draft that later drafts are likely to begin with. A zero-width space keeps each mention from pinging.
 */
export function streamText(mrkdwn: string): string {
  return stablePart(mrkdwn)
    .split(CODE)
    .map((piece, index) => unescapeMrkdwn(index % 2 === 0 ? proseAsMarkdown(piece) : piece))
    .join('')
    .replace(/<|(?<![\w/])@/g, `$&${ZERO_WIDTH_SPACE}`)
}
