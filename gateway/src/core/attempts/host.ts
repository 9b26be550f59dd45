/**
 * The gateway's side of `TurnHost`, the port through which the runtime reaches storage. Every write passes the fence.
 * Features add to a turn through the three hooks here.
 */
import type { AgentConfig, EventData, Mark } from '@turnkeep/contracts'
import { findAgent, isPrivate, mergeMarks, NO_MARK } from '@turnkeep/contracts'
import type { ClaimedTurn, TurnRow } from '@turnkeep/db'
import { findArtifact, readEvents, storeWindow } from '@turnkeep/db'
import type {
  CallPlan,
  OverBudget,
  Recalled,
  Reservation,
  TurnHost,
  TurnInfo,
  TurnLost,
} from '@turnkeep/runtime'
import { MAX_READ_AGE_MS, withinLearnedWindow } from '@turnkeep/runtime'
import type { Scope } from 'effect'
import { Effect, Fiber } from 'effect'
import { scopeOf } from '../../access/scope.ts'
import type { GatewayTools } from '../actions/gateway-tool.ts'
import type { StoreError } from '../database/store.ts'
import { query, retryWhileUnavailable, runHook } from '../database/store.ts'
import type { Hook } from '../hooks.ts'
import { defineHook, Hooks } from '../hooks.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig } from '../node/node.ts'
import { writeCheckpoint } from '../transcript/checkpoints.ts'
import { recordCopies } from '../transcript/copies.ts'
import type { Histories } from '../transcript/histories.ts'
import { addMark } from '../transcript/marks.ts'
import { notifySender } from '../transcript/notices.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { createActionPort, requestActions } from './action-port.ts'
import { openDrafts } from './drafts.ts'
import { unlessHindered } from './hindrances.ts'
import { createHistoryPort } from './history-port.ts'
import type { TurnWriter } from './turn-writer.ts'

export type HostServices = NodeServices | Histories | GatewayTools

/** `mark` is what the conversation takes in with all that was recalled. */
export type MarkedRecall = Partial<Recalled> & { mark: Mark }

/** Gathers what bears on a turn's input, for its context. The answers of all listeners are joined. */
export const contextRecalling: Hook<
  (turn: ClaimedTurn, text: string) => Effect.Effect<MarkedRecall, StoreError, NodeServices>
> = defineHook()

/**
 * Runs before each model call. A listener can refuse the call or limit its output, and is told what it used. The write
 * in which it records the call is the call's start: `writer` fails it if the turn was stopped, paused or lost its access.
 * The listener's scope is the attempt's.
 */
export const modelCallStarting: Hook<
  (
    writer: TurnWriter,
    plan: CallPlan,
  ) => Effect.Effect<Reservation, TurnLost | OverBudget, NodeServices | Scope.Scope>
> = defineHook()

/** Runs in the transaction that stores a summary, with the facts that the model picked out as worth keeping. */
export const historySummarised: Hook<
  (conversation: LockedConversation, turn: TurnRow, facts: string[], agent: AgentConfig) => Promise<void>
> = defineHook()

/** What an attempt shares with the dispatcher that started it. */
export interface AttemptCallbacks {
  shield: TurnHost['shield']
  /** Called after each committed step. */
  onStep(): void
  /** The turn's message, if intake claimed the turn. */
  acceptedText: string | undefined
}

/** The one sender whom a prompt need not name. Where many people talk, each of them is named. */
export function ownerOf({ audience, openedBy }: Pick<ClaimedTurn, 'audience' | 'openedBy'>): string {
  return isPrivate(audience) ? audience : openedBy.startsWith('service:') ? openedBy : ''
}

/**
 * A workflow's approval step is a turn whose one call is given, with `ask` set. That call runs nothing and only asks, so
 * the step's own rule replaces the agent's policy.
 */
function agentFor({ givenCall }: ClaimedTurn, agent: AgentConfig): AgentConfig {
  if (!givenCall?.ask) return agent
  return {
    ...agent,
    tools: { allow: [], ask: [{ ...givenCall.ask, tool: givenCall.tool, always: false }], deny: [] },
  }
}

function describeTurn(claimed: ClaimedTurn, agent: AgentConfig, active: ActiveConfig['Service']): TurnInfo {
  const {
    id,
    workspaceId,
    conversationId,
    authority,
    audience,
    route,
    purpose,
    pauses,
    outputSchema,
    givenCall,
  } = claimed
  return {
    id,
    workspaceId,
    conversationId,
    audience,
    scope: scopeOf(claimed),
    purpose,
    pauses,
    tokenScales: claimed.tokenScales,
    windows: claimed.windows,
    outputSchema,
    barredTools: claimed.barredTools,
    timezone: claimed.lineage.timezone,
    principal: authority.principal,
    route: { ...route, surface: authority.policySurface ?? route.surface },
    toolLists: givenCall?.ask ? [] : authority.toolLists,
    call: givenCall,
    owner: ownerOf(claimed),
    agentName: claimed.agent,
    agent: agentFor(claimed, agent),
    policyNow: () => agentFor(claimed, findAgent(active.config, claimed.agent) ?? agent).tools,
  }
}

const recallContext = Effect.fnUntraced(
  function* (turn: ClaimedTurn, text: string) {
    const listeners = (yield* Hooks).listenersOf(contextRecalling)
    const parts = yield* Effect.forEach(listeners, (recall) => recall(turn, text), {
      concurrency: 'unbounded',
    })
    return {
      mark: mergeMarks(...parts.map(({ mark }) => mark)),
      memories: parts.flatMap(({ memories = [] }) => memories),
      passages: parts.flatMap(({ passages = [] }) => passages),
      work: parts.flatMap(({ work = [] }) => work),
    }
  },
  retryWhileUnavailable,
  Effect.catchDefect((defect) =>
    Effect.as(Effect.logError('Recall failed', defect), { memories: [], passages: [], mark: NO_MARK }),
  ),
)

/** What was recalled is stored with a model call's reservation, so its mark goes into that same commit. */
function addingMark(writer: TurnWriter, mark: Mark): TurnWriter {
  return {
    ...writer,
    write: (change) =>
      writer.write(async (conversation, turn) => {
        await addMark(conversation, mark)
        return change(conversation, turn)
      }),
  }
}

const reserveModelCall = Effect.fnUntraced(function* (writer: TurnWriter, plan: CallPlan) {
  const listeners = (yield* Hooks).listenersOf(modelCallStarting)
  const reservations = yield* Effect.forEach(listeners, (reserve) => reserve(writer, plan))
  const limits = reservations.flatMap(({ maxOutputTokens }) => maxOutputTokens ?? [])
  return {
    maxOutputTokens: limits.length > 0 ? Math.min(...limits) : undefined,
    factor: Math.max(1, ...reservations.map(({ factor }) => factor)),
    settle(use) {
      for (const reservation of reservations) reservation.settle(use)
    },
  } satisfies Reservation
})

const diagnose = Effect.fnUntraced(function* ({ turn, write }: TurnWriter, data: EventData<'diagnostic'>) {
  yield* Effect.logWarning('A step failed', data)
  /** Where the try before put the event. That try may have committed, although its answer was lost. */
  let triedSeq: number | undefined
  yield* write(async (conversation) => {
    if (triedSeq !== undefined) {
      const {
        events: [stored],
      } = await readEvents(conversation.db, conversation.row, {
        after: triedSeq - 1,
        limit: 1,
        types: ['diagnostic'],
      })
      if (stored?.seq === triedSeq && stored.turnId === turn.id) return
    }
    triedSeq = conversation.append({ type: 'diagnostic', turnId: turn.id, data })
  })
})

/** A limit can be raised without a word, as with an account's tier. One that is too high corrects itself by an overflow. */
const LOWERED_WINDOW_MS = 6 * 3_600_000

function learnWindow(
  { turn, withNextWrite }: TurnWriter,
  agent: AgentConfig,
  model: string,
  tokens: number,
): void {
  if (turn.windows[model] === tokens) return
  turn.windows[model] = tokens
  const forMs = tokens < agent.contextWindow ? LOWERED_WINDOW_MS : undefined
  withNextWrite(({ buffered }) =>
    storeWindow(buffered, { workspaceId: turn.workspaceId, model }, tokens, forMs),
  )
}

export const createHost = Effect.fnUntraced(function* (
  writer: TurnWriter,
  agent: AgentConfig,
  { shield, onStep, acceptedText }: AttemptCallbacks,
): Effect.fn.Return<TurnHost, never, HostServices | Scope.Scope> {
  const { turn: claimed, write } = writer
  const { workspaceId } = claimed
  const withServices = Effect.setContext(yield* Effect.context<HostServices | Scope.Scope>())
  const active = yield* ActiveConfig
  let recalledMark = NO_MARK
  const { recordingWithheld, ...historyPort } = yield* createHistoryPort(
    writer,
    agent,
    acceptedText !== undefined,
  )
  // Recall for a text that is known already shares the round trip that reads the history.
  const earlyRecallAt = performance.now()
  let earlyRecall =
    acceptedText === undefined
      ? undefined
      : yield* Effect.forkScoped(recallContext(claimed, acceptedText), { startImmediately: true })
  return {
    turn: describeTurn(claimed, agent, active),
    openDraft: yield* openDrafts(claimed),
    ...(yield* createActionPort(writer, withinLearnedWindow(agent, claimed.windows))),
    shield,
    ...historyPort,
    recall: Effect.fnUntraced(function* (text) {
      const recalling =
        earlyRecall && text === acceptedText && performance.now() - earlyRecallAt < MAX_READ_AGE_MS
          ? Fiber.join(earlyRecall)
          : recallContext(claimed, text)
      earlyRecall = undefined
      const { mark, ...recalled } = yield* recalling
      recalledMark = mark
      return recalled
    }, withServices),
    reserve(plan) {
      const starting = recordingWithheld(addingMark(unlessHindered(writer, active), recalledMark))
      return withServices(reserveModelCall(starting, plan))
    },
    learnWindow: (model, tokens) => learnWindow(writer, agent, model, tokens),
    notify: (data) =>
      writer.defer({
        async apply(conversation, turn) {
          await notifySender(conversation, turn.route, { type: 'notice', turnId: turn.id, data })
          return turn
        },
      }),
    diagnose: (data) => diagnose(writer, data),
    readArtifact: (id) =>
      query(async (db) => (await findArtifact(db, { workspaceId }, id))?.data ?? new Uint8Array()).pipe(
        retryWhileUnavailable,
        withServices,
      ),
    commitStep: (response, calls) =>
      write(async (conversation, turn) => {
        const moved = await conversation.move(turn, { type: 'stepped', response })
        if (moved.steps > turn.steps && calls.length > 0) await requestActions(conversation, moved, calls)
      }).pipe(Effect.map(onStep)),
    commitCheckpoint: (checkpoint, facts, quoted) =>
      write(async (conversation, turn) => {
        const { historyAfter, pins } = conversation.row
        const isAdvance = checkpoint.through > historyAfter
        // A summary that is refused is replaced where it stands. To repeat that does no harm.
        const isReplacement = checkpoint.through === historyAfter && checkpoint.reason === 'refused'
        if (!isAdvance && !isReplacement) return
        recordCopies(conversation, turn.id, quoted)
        if (isAdvance) await runHook(conversation, historySummarised, conversation, turn, facts, agent)
        await writeCheckpoint(conversation, turn.id, { ...checkpoint, pins })
      }),
  }
})
