/**
 * A client's own history comes inside one message, which compaction cannot shorten. The gateway fits it to the window
 * that the config expects. Here it is fitted to the model that is called, whose window may have turned out smaller.
 * The result depends only on what also starts a new epoch, so a turn's prompt still only grows.
 */
import type { Block, ProjectedMessage } from './blocks.ts'

const OMISSION_NOTE: ProjectedMessage = {
  role: 'user',
  text: '[The chat is too long for this model. Its oldest messages are left out here.]',
}

export const hasClientHistory = ({ kind, lines }: Block): boolean =>
  kind === 'input' && lines.some(({ isFromClientHistory }) => isFromClientHistory)

/** The block without as many of its history's oldest messages as would take it past `room` tokens. */
export function withNewestHistory(
  block: Block,
  room: number,
  tokensOf: (line: ProjectedMessage) => number,
): Block {
  let excess = block.lines.reduce((total, line) => total + tokensOf(line), -room)
  if (excess <= 0) return block
  const lines: ProjectedMessage[] = []
  let isNoted = false
  for (const line of block.lines) {
    if (excess <= 0 || !line.isFromClientHistory) lines.push(line)
    else {
      excess -= tokensOf(line)
      if (!isNoted) lines.push(OMISSION_NOTE)
      isNoted = true
    }
  }
  return { ...block, lines }
}
