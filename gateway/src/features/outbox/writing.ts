/** A delivery is committed with its cause, so neither exists without the other. */
import { type Config, type Envelope, isSilence, type NewEvent, type Route } from '@turnkeep/contracts'
import { insertDelivery, type NewDelivery, openDraft, type TurnRow, voidDraft } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import type { TurnEnd } from '../../core/turns/endings.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

const replyKey = (turnId: string): string => `reply ${turnId}`

/** Intake decides whether a turn is delivered, so that the config of the node that ends it has no say. */
export function markDelivered(envelope: Envelope, { surfaces }: Config): Envelope {
  const { route } = envelope
  return Object.hasOwn(surfaces, route.surface)
    ? { ...envelope, route: { outbox: true, ...route } }
    : envelope
}

/** What belongs to no conversation keeps its order at its address. */
export async function queueDelivery(
  tx: Transaction,
  delivery: Omit<NewDelivery, 'line'> & { line?: string },
): Promise<void> {
  await insertDelivery(tx.later, { line: `${delivery.surface} ${delivery.address}`, ...delivery })
  tx.hint({ kind: 'delivery', key: 'due' })
}

function inConversation({ row }: LockedConversation, { surface, address }: Route, turnId: string | null) {
  const { id, workspaceId, agent } = row
  return { workspaceId, line: id, conversationId: id, turnId, agent, surface, address }
}

/** For a turn that a message on a surface has started, so that its work can be shown from now on. */
export async function beginDelivery(
  tx: Transaction,
  turn: Pick<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'route'>,
  prompt: { promptId: string; recipient: string; agent: string },
): Promise<void> {
  const { id: turnId, workspaceId, conversationId, route } = turn
  await openDraft(tx.later, {
    workspaceId,
    key: replyKey(turnId),
    line: conversationId,
    conversationId,
    turnId,
    surface: route.surface,
    address: route.address,
    kind: 'reply',
    text: '',
    ...prompt,
  })
  tx.hint({ kind: 'delivery', key: 'due' })
}

/** For every turn that ends. One that another has taken over has no `end`. */
export async function writeDelivery(
  conversation: LockedConversation,
  { id, workspaceId, route, mandate }: TurnRow,
  end: TurnEnd | undefined,
): Promise<void> {
  if (!route.outbox) return
  const key = replyKey(id)
  if (end && end.status !== 'cancelled' && end.text.trim() !== '' && !isSilence(mandate, end.text)) {
    const kind = end.status === 'completed' ? 'reply' : 'failure'
    await queueDelivery(conversation, {
      ...inConversation(conversation, route, id),
      key,
      kind,
      text: end.text,
    })
  } else if (route.chat) {
    await voidDraft(conversation.later, workspaceId, key)
    conversation.hint({ kind: 'delivery', key: 'due' })
  }
}

/** Appends a question or a notice, and posts it if the route is a chat. */
export async function notifySender(
  conversation: LockedConversation,
  route: Route,
  event: NewEvent<'notice' | 'question.asked'>,
): Promise<void> {
  const seq = conversation.append(event)
  if (!route.chat) return
  const options = event.type === 'notice' ? [] : event.data.options.map((option) => `- ${option}`)
  await queueDelivery(conversation, {
    ...inConversation(conversation, route, event.turnId),
    key: `event ${conversation.row.id} ${seq}`,
    kind: event.type === 'notice' ? 'notice' : 'question',
    text: [event.data.text, options.join('\n')].join('\n\n').trim(),
  })
}
