/** What follows from a turn's outcome, in the transaction that ends it. */

import type { NewEvent } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { tellBoard } from '../../features/board/runs.ts'
import { handOver } from '../../features/children/handoff.ts'
import { cancelChildren, tellParent } from '../../features/children/outcomes.ts'
import { endScheduleRun } from '../../features/schedules/outcomes.ts'
import type { LockedConversation } from './locked-conversation.ts'

export interface TurnEnd {
  turn: TurnRow
  status: 'completed' | 'failed' | 'cancelled' | 'timeout'
  /** The reply, or one sentence on why there is none. */
  text: string
}

/** Undefined for a turn that another has taken over. */
export function endOf(turn: TurnRow, events: readonly NewEvent[]): TurnEnd | undefined {
  for (const { type, data } of events) {
    if (type === 'message.assistant') return { turn, status: 'completed', text: data.text }
    if (type === 'turn.failed') return { turn, status: 'failed', text: data.error.detail }
    if (type !== 'turn.cancelled') continue
    return data.reason === 'timeout'
      ? { turn, status: 'timeout', text: 'It ran out of time.' }
      : { turn, status: 'cancelled', text: 'It was cancelled.' }
  }
  return undefined
}

/** Each step returns at once for a turn that is none of its business, and sends a job for any other conversation. */
export async function afterEnd(conversation: LockedConversation, end: TurnEnd): Promise<void> {
  await cancelChildren(conversation, end)
  await tellParent(conversation, end)
  await tellBoard(conversation, end)
  await handOver(conversation, end)
  await endScheduleRun(conversation, end)
}
