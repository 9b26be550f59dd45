/**
 * What can keep a turn that owns its conversation from going on: a stop above it, a pause of its agent, or the end of
 * its authority. The write that starts a model call looks for each, so it does not matter when the news of one arrives.
 * `actions/admission.ts` does the same for a tool.
 */
import type { Config } from '@turnkeep/contracts'
import type { ClaimedTurn, Sql } from '@turnkeep/db'
import { findPause } from '@turnkeep/db'
import { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { Lapse } from '../../access/standing.ts'
import { findLapseOfTurn } from '../../access/standing.ts'
import type { ActiveConfig } from '../node/node.ts'
import type { FencedWrite } from '../turns/fence.ts'
import type { Cancellation } from '../turns/stops.ts'
import { findStopAbove } from '../turns/stops.ts'
import type { Conclusion } from '../turns/transitions.ts'
import type { TurnWriter } from './turn-writer.ts'

type Failure = Extract<Conclusion, { status: 'failed' }>

/** How a turn ends whose authority no longer stands. */
export function failureOfLapse(lapse: Lapse, { agent, workspaceId }: ClaimedTurn): Failure {
  if (lapse === 'agentRemoved') {
    const error = {
      code: 'agent_missing',
      detail: 'This conversation’s agent is no longer available.',
    } as const
    return {
      status: 'failed',
      error,
      diagnosis: `The runtime’s config has no agent "${agent}" in the workspace "${workspaceId}".`,
    }
  }
  const diagnosis = {
    personDisabled: 'The person for whom the turn runs is disabled.',
    notLetIn: 'The runtime’s config no longer lets the sender in on their surface.',
    tokenEnded:
      'The token that the turn was asked for with was revoked, has expired or does not reach the agent.',
  }[lapse]
  return {
    status: 'failed',
    error: { code: 'access_ended', detail: 'Whoever asked for this no longer has access.' },
    diagnosis,
  }
}

/** The cause that takes the turn from its attempt. */
export type Hindrance = Cancellation | { type: 'agentPaused' } | { type: 'settled'; outcome: Failure }

/** Its statements share one round trip. Through `tx.remembered` they take none, and the commit checks them. */
export async function findHindrance(
  db: Sql,
  turn: ClaimedTurn,
  config: Config,
): Promise<Hindrance | undefined> {
  const [stop, pause, lapse] = await Promise.all([
    findStopAbove(db, turn),
    findPause(db, turn),
    findLapseOfTurn(db, turn, turn, config),
  ])
  if (stop) return stop
  if (pause) return { type: 'agentPaused' }
  return lapse && { type: 'settled', outcome: failureOfLapse(lapse, turn) }
}

/** Ends the attempt, after a write has applied the hindrance to its turn. */
export const giveUp = Effect.fnUntraced(function* (hindrance: Hindrance): Effect.fn.Return<never, TurnLost> {
  if (hindrance.type === 'settled') {
    const { error, diagnosis } = hindrance.outcome
    yield* Effect.logWarning('Turn failed', { code: error.code, detail: diagnosis })
  }
  return yield* new TurnLost()
})

/** A writer whose every write first looks for a hindrance. If it finds one, it applies that instead. */
export function unlessHindered(writer: TurnWriter, active: ActiveConfig['Service']): TurnWriter {
  return {
    ...writer,
    write: Effect.fnUntraced(function* <A>(change: FencedWrite<A>) {
      const written = yield* writer.write<{ result: A } | { hindrance: Hindrance }>(
        async (conversation, turn) => {
          const hindrance = await findHindrance(conversation.remembered, writer.turn, active.config)
          if (!hindrance) return { result: await change(conversation, turn) }
          await conversation.move(turn, hindrance)
          return { hindrance }
        },
      )
      return 'result' in written ? written.result : yield* giveUp(written.hindrance)
    }),
  }
}
