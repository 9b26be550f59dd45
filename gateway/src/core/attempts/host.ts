/** The runtime's port, with every write behind the fence. */

import { type AgentConfig, findAgent, isPrivate } from '@turnkeep/contracts'
import {
  type ClaimedTurn,
  findArtifact,
  findPause,
  lockOpenTurns,
  readOpenActions,
  type Sql,
  type TurnRow,
} from '@turnkeep/db'
import { type Progress, type TurnHost, type TurnInfo, TurnLost } from '@turnkeep/runtime'
import { Effect, type Scope } from 'effect'
import { summariseOpenWork } from '../../features/board/open-work.ts'
import { rightsUnder } from '../../features/board/step-call.ts'
import type { Ledger } from '../../features/budgets/reserve-call.ts'
import { recall, remember } from '../../features/memory/recall.ts'
import { query, retryWhileUnavailable, type Store } from '../database/store.ts'
import type { Hints } from '../hints/hints.ts'
import { steering } from '../intake/placement.ts'
import { Self } from '../node/node.ts'
import { writeCheckpoint } from '../transcript/checkpoints.ts'
import { Histories, type Lived } from '../transcript/histories.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { createActionPort, requestActions } from './action-port.ts'
import { openDrafts } from './drafts.ts'

export type HostServices = Store | Hints | Self | Histories

/** What an attempt shares with the dispatcher that started it. */
export interface Slot {
  shield: TurnHost['shield']
  onStep(): void
}

/** The one sender whom a prompt need not name. Where many people talk, each of them is named. */
export function ownerOf({ audience, openedBy }: Pick<ClaimedTurn, 'audience' | 'openedBy'>): string {
  return isPrivate(audience) ? audience : openedBy.startsWith('service:') ? openedBy : ''
}

function infoOf(claimed: ClaimedTurn, agent: AgentConfig, self: Self['Service']): TurnInfo {
  const { id, workspaceId, conversationId, principal, audience, purpose, pauses, mandate } = claimed
  const route = { ...claimed.route, surface: mandate.surface ?? claimed.route.surface }
  return {
    id,
    workspaceId,
    conversationId,
    principal,
    audience,
    route,
    purpose,
    pauses,
    outputSchema: claimed.outputSchema,
    owner: ownerOf(claimed),
    ...rightsUnder(mandate, agent),
    policyNow: () => rightsUnder(mandate, findAgent(self.config, claimed.agent) ?? agent).agent.tools,
    agentName: claimed.agent,
  }
}

async function takeInput(
  conversation: LockedConversation,
  turn: TurnRow,
): Promise<Pick<Progress, 'steps' | 'misfits' | 'actions'>> {
  const { db, row } = conversation
  const open = turn.steps === 0 ? [] : await readOpenActions(db, turn)
  // Steering is taken in just before a model call, and a turn that is only starting has had none to steer.
  const isSteerable = turn.startedAttempt > 0 && open.length === 0 && turn.purpose === 'reply'
  const merging = isSteerable ? steering(turn, await lockOpenTurns(db, row)) : []
  await conversation.move(turn, { type: 'tookInput', steering: merging.flatMap(({ pending }) => pending) })
  for (const other of merging) await conversation.move(other, { type: 'merged', into: turn.id })
  return {
    steps: turn.steps,
    misfits: turn.misfits,
    actions: open.map((action) => ({ ...action, arguments: action.arguments ?? {} })),
  }
}

export const createHost = Effect.fnUntraced(function* (
  claimed: ClaimedTurn,
  agent: AgentConfig,
  { shield, onStep }: Slot,
  { write, reserve }: Ledger,
): Effect.fn.Return<TurnHost, never, HostServices | Scope.Scope> {
  const { id: turnId, workspaceId } = claimed
  const histories = yield* Histories
  const services = Effect.provideContext(yield* Effect.context<HostServices>())

  return {
    turn: infoOf(claimed, agent, yield* Self),
    openDraft: yield* openDrafts(claimed),
    ...(yield* createActionPort(claimed, agent)),
    shield,
    reserve,

    takeInput: Effect.fnUntraced(function* (types) {
      let lived: Lived | undefined
      const taken = yield* write(
        async (conversation, turn, pause) => {
          if (pause) return void (await conversation.move(turn, { type: 'agentPaused' }))
          const { row, afterwards, withCommit } = conversation
          withCommit(histories.read(afterwards, row, types), (answer) => {
            lived = answer
          })
          return { ...(await takeInput(conversation, turn)), row }
        },
        (db: Sql) => findPause(db, claimed),
      )
      if (!taken) return yield* new TurnLost()
      const { row, ...progress } = taken
      while (!lived) lived = yield* retryWhileUnavailable(query((db) => histories.read(db, row, types)))
      return { ...progress, pins: row.pins, ...lived }
    }, services),

    recall: (text) =>
      Effect.all([recall(claimed, text), query((db) => summariseOpenWork(db, claimed))], {
        concurrency: 2,
      }).pipe(
        retryWhileUnavailable,
        Effect.map(([recalled, work]) => ({ ...recalled, work })),
        Effect.catchDefect((defect) =>
          Effect.as(Effect.logError('Recall failed', defect), { memories: [], passages: [] }),
        ),
        services,
      ),

    readArtifact: (id) =>
      retryWhileUnavailable(
        query(async (db) => (await findArtifact(db, { workspaceId }, id))?.data ?? new Uint8Array()),
      ).pipe(services),

    commitStep: (response, calls) =>
      write(async (conversation, turn) => {
        const moved = await conversation.move(turn, { type: 'stepped', response })
        if (moved.steps > turn.steps && calls.length > 0) await requestActions(conversation, moved, calls)
      }).pipe(Effect.map(onStep)),

    commitCheckpoint: (checkpoint, facts) =>
      write(async (conversation, turn) => {
        const { historyAfter, pins } = conversation.row
        if (historyAfter >= checkpoint.through) return
        await writeCheckpoint(conversation, turnId, { ...checkpoint, pins })
        if (facts.length > 0) await remember(conversation, turn, facts, agent)
      }),

    diagnose: Effect.fnUntraced(function* (data) {
      yield* Effect.logWarning('A step failed', data)
      yield* write(async (conversation) => conversation.append({ type: 'diagnostic', turnId, data }))
    }),
  }
})
