/** An attempt is one claim of a turn by one node: the node runs the turn, and then settles it. */
import { findAgent } from '@turnkeep/contracts'
import type { ClaimedTurn } from '@turnkeep/db'
import type { CallObserver, Models, Toolbox, TurnLost, TurnOutcome, TurnServices } from '@turnkeep/runtime'
import { Observer, runTurn } from '@turnkeep/runtime'
import type { Scope } from 'effect'
import { Effect } from 'effect'
import type { Hook } from '../hooks.ts'
import { defineHook, Hooks } from '../hooks.ts'
import { describeError } from '../node/logging.ts'
import { failureOfLapse } from './hindrances.ts'
import type { AttemptCallbacks, HostServices } from './host.ts'
import { createHost } from './host.ts'
import { settle } from './settle.ts'
import { Tooling } from './tooling.ts'
import type { TurnWriter } from './turn-writer.ts'
import { openTurnWriter } from './turn-writer.ts'

export type AttemptServices = HostServices | Tooling | Exclude<TurnServices, Models | Toolbox>

/** Hears of an attempt's model and tool calls, and of how it ended: as its outcome's status, or as `lost`. */
export type AttemptObserver = CallObserver & { end(ending: string): void }

/** Runs when this node begins an attempt. */
export const attemptStarted: Hook<(turn: ClaimedTurn) => Effect.Effect<AttemptObserver | undefined>> =
  defineHook()

const run = Effect.fnUntraced(function* (
  writer: TurnWriter,
  callbacks: AttemptCallbacks,
): Effect.fn.Return<TurnOutcome, TurnLost, AttemptServices | Scope.Scope> {
  const { turn } = writer
  const { config, services } = yield* (yield* Tooling).borrow
  const agent = findAgent(config, turn.agent)
  if (agent?.workspace !== turn.workspaceId) return failureOfLapse('agentRemoved', turn)
  return yield* Effect.provideContext(runTurn(yield* createHost(writer, agent, callbacks)), services)
}, Effect.scoped)

function internalFailure(defect: unknown): TurnOutcome {
  const error = { code: 'internal', detail: 'Something went wrong inside Turnkeep.' } as const
  return { status: 'failed', error, diagnosis: describeError(defect) }
}

/** If this ends with the turn unsettled, the dispatcher finds the claim and gives the turn back. */
export const runAttempt = Effect.fnUntraced(function* (
  turn: ClaimedTurn,
  callbacks: AttemptCallbacks,
): Effect.fn.Return<void, never, AttemptServices> {
  const writer = yield* openTurnWriter(turn)
  const started = yield* Effect.forEach((yield* Hooks).listenersOf(attemptStarted), (listener) =>
    listener(turn),
  )
  const observers = started.filter((observer) => observer !== undefined)
  let ending = 'lost'
  const settleAs = Effect.fnUntraced(function* (outcome: TurnOutcome) {
    yield* settle(writer, outcome)
    ending = outcome.status
  })
  yield* run(writer, callbacks).pipe(
    Effect.flatMap(settleAs),
    // A deferred change may be the defect's cause, and must not fail the settling as well.
    Effect.catchDefect((defect) => Effect.andThen(writer.close, settleAs(internalFailure(defect)))),
    Effect.catchTag('TurnLost', () => Effect.logInfo('Turn is no longer this node’s')),
    Effect.tapDefect((defect) => Effect.logError('Could not settle the turn', defect)),
    Effect.ensuring(writer.close),
    Effect.annotateLogs({ conversationId: turn.conversationId, turnId: turn.id, attempt: turn.attempt }),
    Effect.provideService(Observer, {
      modelCall: (call) => {
        for (const observer of observers) observer.modelCall(call)
      },
      toolCall: (call) => {
        for (const observer of observers) observer.toolCall(call)
      },
    }),
    Effect.ensuring(
      Effect.sync(() => {
        for (const observer of observers) observer.end(ending)
      }),
    ),
  )
})
