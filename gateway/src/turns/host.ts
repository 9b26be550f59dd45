/** The runtime's port, with every write behind the fence. */
import type { AgentConfig } from '@turnkeep/contracts'
import { type ClaimedTurn, lockOpenTurns, readHistory, type TurnRow } from '@turnkeep/db'
import type { TurnHost } from '@turnkeep/runtime'
import { Effect, type Scope } from 'effect'
import type { LockedConversation } from '../conversations/locked.ts'
import type { Hints } from '../hints/hints.ts'
import { steering } from '../intake/placement.ts'
import { persistently, query, type Store } from '../store.ts'
import { openDrafts } from './drafts.ts'
import { fenced } from './fence.ts'

async function takeInput(conversation: LockedConversation, turn: TurnRow): Promise<TurnRow> {
  // A turn that is only starting has had no step for anyone to steer.
  const merging =
    turn.startedAttempt === 0 ? [] : steering(turn, await lockOpenTurns(conversation.tx, conversation.row))
  const moved = await conversation.move(turn, {
    type: 'tookInput',
    steering: merging.flatMap((t) => t.pending),
  })
  for (const other of merging) await conversation.move(other, { type: 'merged', into: turn.id })
  return moved
}

export const createHost = Effect.fnUntraced(function* (
  claimed: ClaimedTurn,
  agent: AgentConfig,
  onStep: () => void,
): Effect.fn.Return<TurnHost, never, Store | Hints | Scope.Scope> {
  const { id, workspaceId, conversationId, principal, audience, route } = claimed
  const services = Effect.provideContext(yield* Effect.context<Store | Hints>())

  return {
    turn: { id, workspaceId, conversationId, principal, audience, route, agent, agentName: claimed.agent },
    openDraft: yield* openDrafts(claimed),

    takeInput: Effect.fnUntraced(function* (bounds) {
      const { steps } = yield* fenced(claimed, takeInput)
      const read = query((db) =>
        readHistory(db, { id: conversationId, workspaceId }, { ...bounds, turnId: id }),
      )
      return { steps, history: yield* persistently(read) }
    }, services),

    commitStep: (response) =>
      fenced(claimed, (conversation, turn) => conversation.move(turn, { type: 'stepped', response })).pipe(
        Effect.map(onStep),
        services,
      ),

    diagnose: Effect.fnUntraced(function* (data) {
      yield* Effect.logWarning('A step failed', data)
      yield* fenced(claimed, async (conversation) =>
        conversation.append({ type: 'diagnostic', turnId: id, data }),
      )
    }, services),
  }
})
