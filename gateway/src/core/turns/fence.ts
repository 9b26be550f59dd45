/**
 * The fence keeps a process that has lost its turn from changing anything. A write of a running turn is decided from a
 * state in which the turn has the writer's attempt number, and commits only if that state is the current one.
 */
import type { TurnRef, TurnRow } from '@turnkeep/db'
import type { Context } from 'effect'
import type { StoreServices } from '../database/store.ts'
import type { ConversationInDecision } from './decide.ts'
import { decide } from './decide.ts'

/** Whether `attempt` owns the turn. Only a commit that has the conversation's lock proves that it still does. */
export function isOwnedBy(turn: TurnRow, { id, attempt }: TurnRef): boolean {
  return turn.id === id && turn.status === 'running' && turn.attempt === attempt
}

/** It must be safe to repeat: after an outage, the try before may have committed. */
export type FencedWrite<A> = (conversation: ConversationInDecision, turn: TurnRow) => Promise<A>

const NOT_OWNED = new Error('The attempt does not own its turn')

/** Makes one write, if this attempt still owns the turn. Otherwise it gives undefined. */
export async function fenced<A>(
  services: Context.Context<StoreServices>,
  owner: TurnRef,
  write: FencedWrite<A>,
): Promise<{ result: A } | undefined> {
  try {
    return await decide(
      services,
      { id: owner.conversationId, workspaceId: owner.workspaceId },
      (conversation) => {
        // A running turn is always its conversation's first open one.
        const [turn] = conversation.before.open
        if (!turn || !isOwnedBy(turn, owner)) throw NOT_OWNED
        return write(conversation, turn)
      },
    )
  } catch (error) {
    if (error === NOT_OWNED) return undefined
    throw error
  }
}
