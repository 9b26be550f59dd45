/**
 * A conversation's mark says what its prompts may hold. Whatever puts text within the model's reach calls `addMark` in
 * the same transaction or an earlier one, and whatever a turn writes for others stores `markToPassOn(markOf(row))`.
 */
import { canonicalJson, type Mark, mergeMarks, NO_MARK } from '@turnkeep/contracts'
import { type ConversationRow, deriveMark, setConversationMark } from '@turnkeep/db'
import type { LockedConversation } from '../turns/locked-conversation.ts'

/** A row from 0.1.0 has no mark until `addMark` has run, which every message and every step of a turn makes sure of. */
export function markOf(row: Pick<ConversationRow, 'mark'>): Mark {
  return row.mark ?? NO_MARK
}

/** Also changes the row in memory, so that the rest of the transaction sees the new mark. */
async function setMark({ row, buffered }: LockedConversation, mark: Mark): Promise<void> {
  if (canonicalJson(mark) === canonicalJson(row.mark)) return
  row.mark = mark
  await setConversationMark(buffered, row, mark)
}

/** Takes no round trip, and writes nothing unless the mark changes. */
export async function addMark(
  conversation: LockedConversation,
  ...added: readonly (Mark | null | undefined)[]
): Promise<void> {
  const { db, row } = conversation
  await setMark(conversation, mergeMarks(row.mark ?? (await deriveMark(db, row)), ...added))
}

/** For a fresh start. A heartbeat's conversation keeps its mark, because its last report goes into the next beat. */
export async function clearMark(conversation: LockedConversation): Promise<void> {
  if (conversation.row.surface !== 'heartbeat') await setMark(conversation, NO_MARK)
}
