/** The runtime's port, with every write behind the fence. */
import type { AgentConfig } from '@turnkeep/contracts'
import { type ClaimedTurn, lockOpenTurns, readHistory, readOpenActions, type TurnRow } from '@turnkeep/db'
import type { Progress, TurnHost } from '@turnkeep/runtime'
import { Effect, type Scope } from 'effect'
import { createActionPort, requestActions } from '../actions/port.ts'
import type { LockedConversation } from '../conversations/locked.ts'
import type { Hints } from '../hints/hints.ts'
import { steering } from '../intake/placement.ts'
import type { Self } from '../node/self.ts'
import { persistently, query, type Store } from '../store.ts'
import { openDrafts } from './drafts.ts'
import { fenced } from './fence.ts'

/** What an attempt shares with the dispatcher that started it. */
export interface Slot {
  shield: TurnHost['shield']
  onStep(): void
}

async function takeInput(
  conversation: LockedConversation,
  turn: TurnRow,
): Promise<Omit<Progress, 'history'>> {
  const { tx, row } = conversation
  const open = turn.steps === 0 ? [] : await readOpenActions(tx, turn)
  // Steering is taken in just before a model call, and a turn that is only starting has had none to steer.
  const merging =
    turn.startedAttempt === 0 || open.length > 0 ? [] : steering(turn, await lockOpenTurns(tx, row))
  await conversation.move(turn, { type: 'tookInput', steering: merging.flatMap(({ pending }) => pending) })
  for (const other of merging) await conversation.move(other, { type: 'merged', into: turn.id })
  return {
    steps: turn.steps,
    actions: open.map((action) => ({ ...action, arguments: action.arguments ?? {} })),
  }
}

export const createHost = Effect.fnUntraced(function* (
  claimed: ClaimedTurn,
  agent: AgentConfig,
  { shield, onStep }: Slot,
): Effect.fn.Return<TurnHost, never, Store | Hints | Self | Scope.Scope> {
  const { id, workspaceId, conversationId, principal, audience, route } = claimed
  const services = Effect.provideContext(yield* Effect.context<Store | Hints>())

  return {
    turn: { id, workspaceId, conversationId, principal, audience, route, agent, agentName: claimed.agent },
    openDraft: yield* openDrafts(claimed),
    ...(yield* createActionPort(claimed, agent)),
    shield,

    takeInput: Effect.fnUntraced(function* (bounds) {
      const progress = yield* fenced(claimed, takeInput)
      const read = query((db) =>
        readHistory(db, { id: conversationId, workspaceId }, { ...bounds, turnId: id }),
      )
      return { ...progress, history: yield* persistently(read) }
    }, services),

    commitStep: (response, calls) =>
      fenced(claimed, async (conversation, turn) => {
        const moved = await conversation.move(turn, { type: 'stepped', response })
        if (moved.steps > turn.steps) await requestActions(conversation, moved, calls)
      }).pipe(Effect.map(onStep), services),

    diagnose: Effect.fnUntraced(function* (data) {
      yield* Effect.logWarning('A step failed', data)
      yield* fenced(claimed, async (conversation) =>
        conversation.append({ type: 'diagnostic', turnId: id, data }),
      )
    }, services),
  }
})
