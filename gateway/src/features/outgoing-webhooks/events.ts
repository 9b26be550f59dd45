/** The events that outgoing webhooks send. Each event is a delivery in the outbox, committed with its cause. */
import type { Lineage } from '@turnkeep/contracts'
import { type Config, NO_LINEAGE, type WebhookEvent, workspaceOfWebhook } from '@turnkeep/contracts'
import { type ConversationRow, cleanText, findApproval, type TurnRow } from '@turnkeep/db'
import { outputOf } from '../../core/feed/turns.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { turnCreating } from '../../core/intake/receive.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'
import { approvalRequested } from '../approvals/asking.ts'
import { toApproval } from '../approvals/view.ts'
import { queueDelivery } from '../outbox/queueing.ts'

/** A webhook's name in the outbox. No surface in the config can have such a name. */
export const surfaceOfWebhook = (name: string): string => `webhook:${name}`

/**
 * For a new turn, the events to send to each webhook. A webhook with an `app` sees what that app's token would see.
 * Any other sees only conversations whose audience is the workspace. A child turn's end goes only to its parent.
 */
function subscribedEvents(
  config: Config,
  { workspaceId, agent, issuer, audience }: ConversationRow,
  { ancestors }: Lineage,
): TurnRow['webhooks'] {
  const subscribed = Object.entries(config.outgoingWebhooks).flatMap(([name, webhook]) => {
    const maySee = webhook.app === undefined ? audience === 'workspace' : issuer === webhook.app
    const isWanted =
      workspaceOfWebhook(config, webhook) === workspaceId && (webhook.agents?.includes(agent) ?? true)
    const events = webhook.events.filter((event) => event !== 'turn.ended' || ancestors.length === 0)
    return maySee && isWanted ? [[name, events] as const] : []
  })
  return Object.fromEntries(subscribed)
}

async function queueEvent(
  conversation: LockedConversation,
  turn: TurnRow,
  { type, id }: { type: WebhookEvent; id: string },
  detail: () => Promise<object>,
): Promise<void> {
  const names = Object.keys(turn.webhooks).filter((name) => turn.webhooks[name]?.includes(type))
  if (names.length === 0) return
  const { id: conversationId, workspaceId, agent, thread } = conversation.row
  const about = {
    workspace: workspaceId,
    agent,
    conversationId,
    thread,
    turnId: turn.id,
    principal: turn.authority.principal,
  }
  const text = JSON.stringify({ type, timestamp: new Date(), data: { ...about, ...(await detail()) } })
  for (const surface of names.map(surfaceOfWebhook)) {
    await queueDelivery(conversation, {
      workspaceId,
      conversationId,
      turnId: turn.id,
      agent,
      surface,
      kind: 'notice',
      text,
      key: `${type} ${id} ${surface}`,
      // Ordered apart from the conversation's replies, so that an application that is down delays no reply.
      line: `${surface} ${conversationId}`,
    })
  }
}

export const recordSubscribedEvents: HookRegistration = turnCreating.on(
  ({ config, conversation, envelope }) => ({
    webhooks: subscribedEvents(config, conversation.row, envelope.lineage ?? NO_LINEAGE),
  }),
)

export const sendTurnEnded: HookRegistration = turnEnded.on((conversation, turn, end) =>
  queueEvent(conversation, turn, { type: 'turn.ended', id: turn.id }, async () => {
    const { status, error, mergedInto } = turn
    const reply = end?.status === 'completed' ? cleanText(end.text) : null
    return { status, reply, output: outputOf(turn, reply), error, mergedInto }
  }),
)

export const sendApprovalRequested: HookRegistration = approvalRequested.on(
  (conversation, turn, { data: { approvalId: id } }) =>
    queueEvent(conversation, turn, { type: 'approval.requested', id }, async () => {
      const approval = await findApproval(conversation.db, { workspaceId: turn.workspaceId }, id)
      return {
        rootTurnId: turn.lineage.ancestors[0]?.turnId ?? turn.id,
        approval: approval && toApproval(approval),
      }
    }),
)
