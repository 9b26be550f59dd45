import type { Style } from './spans.ts'

/** How one chat platform writes text, and how much of it a message holds. */
export interface Dialect {
  limit: number
  /** What `text` counts against the limit, which is never less than its length. */
  size(text: string): number
  marks: Record<Style, string>
  bullet: string
  /** Headings below this level are written in bold. */
  headingLevels: number
  text(plain: string): string
  /** Keeps a finished line of prose from being read as the start of a block. */
  line(written: string): string
  /** Whether the platform can show this link. If not, the link is written as text, with its address spelled out. */
  canLink(label: string, url: string): boolean
  link(label: string, url: string): string
  /** Whether the platform can show this as inline code. If not, the code is written as text. */
  canInline(code: string): boolean
  inlineCode(code: string): string
  codeBlock(code: string, language: string): string
}

export const ZERO_WIDTH_SPACE = '\u200b'

/** Chat platforms cannot escape a fence inside code, so zero-width spaces go between three or more backticks. */
export function breakFences(text: string): string {
  return text.replace(/`{3,}/g, (run) => [...run].join(ZERO_WIDTH_SPACE))
}
