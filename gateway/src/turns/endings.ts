/** What follows from a turn's outcome, in the transaction that ends it. */

import type { NewEvent } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { tellBoard } from '../board/runs.ts'
import { handOver } from '../children/handoff.ts'
import { cancelChildren, tellParent } from '../children/outcomes.ts'
import type { LockedConversation } from '../conversations/locked.ts'
import { endScheduleRun } from '../schedules/outcomes.ts'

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

/** Each step returns at once for a turn that is none of its business, and sends an errand for any other conversation. */
export async function afterEnd(conversation: LockedConversation, end: TurnEnd): Promise<void> {
  await cancelChildren(conversation, end)
  await tellParent(conversation, end)
  await tellBoard(conversation, end)
  await handOver(conversation, end)
  await endScheduleRun(conversation, end)
}
