/**
 * Settling ends an attempt, in one fenced transaction. It stores the reply and the turn's outcome, runs the
 * `turnEnded` hook, in which features write their deliveries and jobs, and enqueues the conversation's next turn.
 * A turn that must wait is parked instead.
 */
import type { TurnRow } from '@turnkeep/db'
import type { TurnLost, TurnOutcome } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { parkTurn } from '../actions/waits.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import type { TurnWriter } from './turn-writer.ts'

function applyOutcome(
  conversation: LockedConversation,
  turn: TurnRow,
  outcome: TurnOutcome,
): Promise<TurnRow> {
  if (outcome.status === 'waiting') return parkTurn(conversation, turn)
  if (outcome.status === 'rateLimited')
    return conversation.move(turn, { type: 'rateLimited', ms: outcome.ms })
  return conversation.move(turn, { type: 'settled', outcome })
}

export const settle = Effect.fnUntraced(function* (
  writer: TurnWriter,
  outcome: TurnOutcome,
): Effect.fn.Return<void, TurnLost> {
  yield* writer.write((conversation, turn) => applyOutcome(conversation, turn, outcome))
  // Whoever waits for the reply goes before the log.
  yield* Effect.uninterruptible(Effect.yieldNow)
  if (outcome.status === 'failed')
    yield* Effect.logWarning('Turn failed', { code: outcome.error.code, detail: outcome.diagnosis })
  else yield* Effect.logInfo(`Turn ${outcome.status}`)
})
