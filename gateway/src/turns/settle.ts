import type { ClaimedTurn } from '@turnkeep/db'
import type { TurnLost, TurnOutcome } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { park } from '../actions/waits.ts'
import type { Hints } from '../hints/hints.ts'
import type { Store } from '../store.ts'
import { fenced } from './fence.ts'

/** One transaction: the reply, the turn's outcome, and the job for the next turn. */
export const settle = Effect.fnUntraced(function* (
  claimed: ClaimedTurn,
  outcome: TurnOutcome,
): Effect.fn.Return<void, TurnLost, Store | Hints> {
  yield* fenced(claimed, (conversation, turn) =>
    outcome.status === 'waiting'
      ? park(conversation, turn)
      : conversation.move(turn, { type: 'settled', outcome }),
  )
  if (outcome.status === 'failed') {
    yield* Effect.logWarning('Turn failed', { code: outcome.error.code, detail: outcome.diagnosis })
  } else yield* Effect.logInfo(`Turn ${outcome.status}`)
})
