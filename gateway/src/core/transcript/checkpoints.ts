import type { Checkpoint } from '@turnkeep/contracts'
import { updateState } from '@turnkeep/db'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { clearMark } from './marks.ts'

/** From now on turns read only the history after `through`. A fresh start also drops the pins and the mark. */
export async function writeCheckpoint(
  conversation: LockedConversation,
  turnId: string,
  checkpoint: Checkpoint,
): Promise<void> {
  const { through, pins, reason } = checkpoint
  const checkpointSeq = conversation.append({ type: 'state.checkpoint', turnId, data: checkpoint })
  if (reason === 'new') await clearMark(conversation)
  const fresh = reason === 'new' && { pins, freshAfter: through }
  await updateState(conversation.buffered, conversation.row, {
    checkpointSeq,
    historyAfter: through,
    ...fresh,
  })
}
