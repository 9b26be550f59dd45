/** Adds deliveries to the outbox. Each is committed with its cause, so neither exists without the other. */
import { isSilence, type Route } from '@turnkeep/contracts'
import { insertDelivery, type NewDelivery, openDraft, type TurnRow, voidDraft } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { turnCreating } from '../../core/intake/receive.ts'
import { senderNotified } from '../../core/transcript/notices.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'

const replyKey = (turnId: string): string => `reply ${turnId}`

/** A turn whose route is one of the config's surfaces is delivered, unless its envelope says otherwise. */
export const markForDelivery: HookRegistration = turnCreating.on(({ envelope: { route }, config }) =>
  Object.hasOwn(config.surfaces, route.surface) ? { route: { outbox: true, ...route } } : {},
)

/** Deliveries with the same `line` are sent in order. Without a `line`, a delivery is ordered by its address. */
export async function queueDelivery(
  tx: Transaction,
  delivery: Omit<NewDelivery, 'line'> & { line?: string },
): Promise<void> {
  await insertDelivery(tx.buffered, { line: `${delivery.surface} ${delivery.address}`, ...delivery })
  tx.hint({ kind: 'delivery', key: 'due' })
}

function inConversation({ row }: LockedConversation, { surface, address }: Route, turnId: string | null) {
  const { id, workspaceId, agent } = row
  return { workspaceId, line: id, conversationId: id, turnId, agent, surface, address }
}

/** Creates the reply's delivery as soon as a surface's message has a turn, so that its draft can be streamed. */
export async function beginDelivery(
  tx: Transaction,
  turn: Pick<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'route'>,
  prompt: { promptId: string; recipient: string; agent: string },
): Promise<void> {
  const { id: turnId, workspaceId, conversationId, route } = turn
  await openDraft(tx.buffered, {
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

export const deliverReply: HookRegistration = turnEnded.on(
  async (conversation, { id, workspaceId, route, origin }, end) => {
    if (!route.outbox) return
    const key = replyKey(id)
    if (end && end.status !== 'cancelled' && end.text.trim() !== '' && !isSilence(origin, end.text)) {
      const kind = end.status === 'completed' ? 'reply' : 'failure'
      await queueDelivery(conversation, {
        ...inConversation(conversation, route, id),
        key,
        kind,
        text: end.text,
      })
    } else if (route.chat) {
      await voidDraft(conversation.buffered, workspaceId, key)
      conversation.hint({ kind: 'delivery', key: 'due' })
    }
  },
)

/** Questions and notices are delivered only to a chat, which is a route on which a person wrote. */
export const deliverNotice: HookRegistration = senderNotified.on(async (conversation, route, event, seq) => {
  if (!route.chat) return
  const options = event.type === 'notice' ? [] : event.data.options.map((option) => `- ${option}`)
  await queueDelivery(conversation, {
    ...inConversation(conversation, route, event.turnId),
    key: `event ${conversation.row.id} ${seq}`,
    kind: event.type === 'notice' ? 'notice' : 'question',
    text: [event.data.text, options.join('\n')].join('\n\n').trim(),
  })
})
