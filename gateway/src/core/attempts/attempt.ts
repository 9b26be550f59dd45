/** A claimed turn's life in this process: run it, then settle it. */
import { findAgent } from '@turnkeep/contracts'
import type { ClaimedTurn } from '@turnkeep/db'
import {
  type Models,
  Observer,
  runTurn,
  type Toolbox,
  type TurnLost,
  type TurnOutcome,
  type TurnServices,
} from '@turnkeep/runtime'
import { Effect, type Scope } from 'effect'
import { type Ledger, openLedger } from '../../features/budgets/reserve-call.ts'
import { Telemetry } from '../../features/telemetry/telemetry.ts'
import { describeError } from '../node/logging.ts'
import { createHost, type HostServices, type Slot } from './host.ts'
import { settle } from './settle.ts'
import { Tooling } from './tooling.ts'

export type AttemptServices = HostServices | Tooling | Exclude<TurnServices, Models | Toolbox>

const run = Effect.fnUntraced(function* (
  turn: ClaimedTurn,
  slot: Slot,
  ledger: Ledger,
): Effect.fn.Return<TurnOutcome, TurnLost, AttemptServices | Scope.Scope> {
  const { config, services } = yield* (yield* Tooling).borrow
  const agent = findAgent(config, turn.agent)
  if (agent?.workspace === turn.workspaceId)
    return yield* Effect.provideContext(runTurn(yield* createHost(turn, agent, slot, ledger)), services)
  return {
    status: 'failed',
    error: { code: 'agent_missing', detail: 'This conversation’s agent is no longer available.' },
    diagnosis: `The runtime’s config has no agent "${turn.agent}" in the workspace "${turn.workspaceId}".`,
  }
}, Effect.scoped)

function internalFailure(defect: unknown): TurnOutcome {
  const error = { code: 'internal', detail: 'Something went wrong inside Turnkeep.' } as const
  return { status: 'failed', error, diagnosis: describeError(defect) }
}

/** If this ends with the turn unsettled, the dispatcher finds the claim and gives it back. */
export function runAttempt(turn: ClaimedTurn, slot: Slot): Effect.Effect<void, never, AttemptServices> {
  let ending = 'lost'
  const conclude = (ledger: Ledger, outcome: TurnOutcome): Effect.Effect<void, TurnLost> =>
    Effect.map(settle(ledger, outcome), () => {
      ending = outcome.status
    })
  const runAndSettle = (ledger: Ledger): Effect.Effect<void, TurnLost, AttemptServices> =>
    run(turn, slot, ledger).pipe(
      Effect.flatMap((outcome) => conclude(ledger, outcome)),
      Effect.catchDefect((defect) => conclude(ledger, internalFailure(defect))),
    )
  const work = openLedger(turn).pipe(
    Effect.flatMap(runAndSettle),
    Effect.catchTag('TurnLost', () => Effect.logInfo('Turn is no longer this node’s')),
    Effect.tapDefect((defect) => Effect.logError('Could not settle the turn', defect)),
    Effect.annotateLogs({ conversationId: turn.conversationId, turnId: turn.id, attempt: turn.attempt }),
  )
  return Telemetry.use((recorder) => {
    const observer = recorder?.attempt(turn)
    if (!observer) return work
    return Effect.ensuring(
      Effect.provideService(work, Observer, observer),
      Effect.sync(() => observer.end(ending)),
    )
  })
}
