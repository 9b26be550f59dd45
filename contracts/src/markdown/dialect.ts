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
  /** Any other link is written as text, with its address spelled out. */
  canLink(label: string, url: string): boolean
  link(label: string, url: string): string
  /** Any other inline code is written as text. */
  canInline(code: string): boolean
  inlineCode(code: string): string
  codeBlock(code: string, language: string): string
}

export const ZERO_WIDTH_SPACE = '\u200b'

/** Chat platforms have no longer fence and no escape in code, so backticks are parted invisibly. */
export function breakFences(text: string): string {
  return text.replace(/`{3,}/g, (run) => [...run].join(ZERO_WIDTH_SPACE))
}
