import { type Block, blocksOf, plainBlock } from './blocks.ts'
import { findCut } from './cut.ts'
import type { Dialect } from './dialect.ts'
import { passageOf } from './passage.ts'

/** If a block does not fit, a message that is this full ends before the block. An emptier message takes part of it. */
const FULL_ENOUGH_SHARE = 0.6
/** The platforms refuse a blank message. */
const BLANK_PLACEHOLDER = '…'

/** Writes `markdown`, finished or not, as one or more messages that each fit and stand by themselves. */
export function splitMarkdown(markdown: string, dialect: Dialect): string[] {
  const source = markdown.replace(/\r\n?/g, '\n').replace(/\p{Surrogate}/gu, '\ufffd')
  const parts = pack(blocksOf(source, dialect.bullet), dialect)
  return parts.length > 0 ? parts : pack([plainBlock(source.trim() || BLANK_PLACEHOLDER)], dialect)
}

function pack(blocks: Block[], dialect: Dialect): string[] {
  const parts: string[] = []
  let part = ''
  let used = 0

  function finish(): void {
    if (part.trim()) parts.push(part.trimEnd())
    part = ''
    used = 0
  }

  for (const block of blocks) {
    const passage = passageOf(block, dialect)
    const { text } = passage
    // A heading stays with what it heads.
    if (block.kind === 'prose' && block.heading && used > dialect.limit * 0.9) finish()
    let from = 0
    for (;;) {
      const gap = part && block.gap
      const room = dialect.limit - used - gap.length
      const whole = text.length - from <= room && dialect.size(passage.write(from, text.length)) <= room
      const to = whole
        ? text.length
        : used > dialect.limit * FULL_ENOUGH_SHARE
          ? from
          : findCut(passage, from, room, dialect.size, !part)
      if (whole || to > from) {
        const written = gap + passage.write(from, to)
        part += written
        used += dialect.size(written)
      } else if (!part) throw new Error(`A message of ${dialect.limit} characters has no room for any text.`)
      if (whole) break
      finish()
      if (to === from) continue
      from = resume(block, text, to)
      if (from === text.length) break
    }
  }
  finish()
  return parts
}

/** Where the next message starts. The line break at a cut is skipped, and in prose so is any other white space. */
function resume(block: Block, text: string, cut: number): number {
  if (block.kind === 'code') return text[cut] === '\n' ? cut + 1 : cut
  const space = /\s*/y
  space.lastIndex = cut
  return cut + (space.exec(text)?.[0].length ?? 0)
}
