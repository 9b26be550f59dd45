/** A heartbeat is a schedule whose runs ("beats") share one conversation. Each beat's prompt is built anew. */
import { isSilence, type Pins, SILENCE } from '@turnkeep/contracts'
import { lockOpenTurns, type ScheduleRow, updateSchedule } from '@turnkeep/db'
import { writeCheckpoint } from '../../core/transcript/checkpoints.ts'
import type { LockedConversation, TurnEnd } from '../../core/turns/locked-conversation.ts'

const MAX_REPORT_CHARS = 2000

/** False for a checklist that has only headings, comments and empty bullets. */
function hasItems(checklist: string): boolean {
  const lines = checklist.replace(/<!--.*?-->/gs, '').split('\n')
  return lines.some((line) => !/^\s*(#+(\s.*)?|[-*+]\s*(\[ ?\])?)?\s*$/.test(line))
}

/** Undefined when there is nothing to check. The pins are not in the prompt: they reach the model as in any turn. */
export function beatPrompt(
  { prompt, lastReport }: Pick<ScheduleRow, 'prompt' | 'lastReport'>,
  pins: Pins,
): string | undefined {
  const [isListed, isPinned] = [hasItems(prompt), Object.keys(pins).length > 0]
  if (!isListed && !isPinned) return undefined
  const parts = [
    `[Heartbeat. Report only what is new and needs attention. If nothing does, reply ${SILENCE} and no more.]`,
    isListed && `Check:\n${prompt.trim()}`,
    isPinned && 'Check what is pinned in this conversation.',
    lastReport !== null && `Your last report:\n${lastReport}`,
  ]
  return parts.filter(Boolean).join('\n\n')
}

/** Keeps the next beat's context small: it gets the pins and the last report, and none of this beat's steps. */
export async function endBeat(
  conversation: LockedConversation,
  schedule: ScheduleRow,
  { turn, status, text }: TurnEnd,
): Promise<void> {
  const { db, row } = conversation
  if (status === 'completed' && !isSilence(turn.origin, text))
    await updateSchedule(db, schedule, { lastReport: text.slice(0, MAX_REPORT_CHARS) })
  // A checkpoint would hide the message of someone who is writing in this conversation.
  if ((await lockOpenTurns(db, row, 1)).length > 0) return
  await writeCheckpoint(conversation, turn.id, {
    through: conversation.lastSeq(),
    reason: 'new',
    summary: '',
    pins: row.pins,
  })
}
