import type { TurnRow } from '@turnkeep/db'
import type { TurnLost, TurnOutcome } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { Ledger } from '../../features/budgets/reserve-call.ts'
import { parkTurn } from '../actions/waits.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

function conclude(conversation: LockedConversation, turn: TurnRow, outcome: TurnOutcome): Promise<TurnRow> {
  if (outcome.status === 'waiting') return parkTurn(conversation, turn)
  return conversation.move(
    turn,
    outcome.status === 'rateLimited' ? { type: 'rateLimited', ms: outcome.ms } : { type: 'settled', outcome },
  )
}

/** One transaction: the last call's cost, the reply, the turn's outcome, and the job for the next turn. */
export const settle = Effect.fnUntraced(function* (
  ledger: Ledger,
  outcome: TurnOutcome,
): Effect.fn.Return<void, TurnLost> {
  yield* ledger.write((conversation, turn) => conclude(conversation, turn, outcome))
  if (outcome.status === 'failed') {
    yield* Effect.logWarning('Turn failed', { code: outcome.error.code, detail: outcome.diagnosis })
  } else yield* Effect.logInfo(`Turn ${outcome.status}`)
})
