/** The task that searches one file. The model writes the pattern, so it can take any time. */

const MAX_SHOWN_CHARS = 400
const CHARS_BEFORE_MATCH = 100

export interface LineSearch {
  pattern: RegExp
  text: string
  most: number
}

/** The matching lines with their numbers. A long line is cut to the part around the match. */
export function matchLines({ pattern, text, most }: LineSearch): string[] {
  const found: string[] = []
  for (const [index, line] of text
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .entries()) {
    const at = line.search(pattern)
    if (at < 0) continue
    const start = line.length > MAX_SHOWN_CHARS ? Math.max(0, at - CHARS_BEFORE_MATCH) : 0
    if (found.push(`${index + 1}: ${line.slice(start, start + MAX_SHOWN_CHARS)}`) === most) break
  }
  return found
}
