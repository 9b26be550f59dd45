/** A delivery is committed with the end of its turn, so neither exists without the other. */
import { type Config, type Envelope, isSilence } from '@turnkeep/contracts'
import { insertDelivery } from '@turnkeep/db'
import type { LockedConversation } from '../conversations/locked.ts'
import type { TurnEnd } from '../turns/endings.ts'

/** Intake decides whether a turn is delivered, so that the config of the node that ends it has no say. */
export function markDelivered(envelope: Envelope, { surfaces }: Config): Envelope {
  const { route } = envelope
  return Object.hasOwn(surfaces, route.surface)
    ? { ...envelope, route: { ...route, outbox: true } }
    : envelope
}

export async function writeDelivery(
  conversation: LockedConversation,
  { turn, status, text }: TurnEnd,
): Promise<void> {
  const { id: turnId, workspaceId, conversationId, route } = turn
  if (!route.outbox || status === 'cancelled' || text.trim() === '' || isSilence(turn.mandate, text)) return
  await insertDelivery(conversation.later, {
    workspaceId,
    conversationId,
    turnId,
    agent: conversation.row.agent,
    surface: route.surface,
    address: route.address,
    kind: status === 'completed' ? 'reply' : 'failure',
    text,
  })
  conversation.hint({ kind: 'delivery', key: 'due' })
}
