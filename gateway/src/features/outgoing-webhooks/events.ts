/** What applications are told. Each event is a delivery of the outbox, committed with its cause. */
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
import { queueDelivery } from '../outbox/writing.ts'

/** No surface of the config can have this name. */
export const surfaceOfWebhook = (name: string): string => `webhook:${name}`

/**
 * The events that each webhook is owed for a new turn. A webhook sees what its app's
 * token would, or else only what all of the workspace may. A delegated turn's end is its parent's business.
 */
function webhooksOwed(
  config: Config,
  { workspaceId, agent, issuer, audience }: ConversationRow,
  { ancestors }: Lineage,
): TurnRow['webhooks'] {
  const owed = Object.entries(config.outgoingWebhooks).flatMap(([name, webhook]) => {
    const maySee = webhook.app === undefined ? audience === 'workspace' : issuer === webhook.app
    const isWanted =
      workspaceOfWebhook(config, webhook) === workspaceId && (webhook.agents?.includes(agent) ?? true)
    const events = webhook.events.filter((event) => event !== 'turn.ended' || ancestors.length === 0)
    return maySee && isWanted ? [[name, events] as const] : []
  })
  return Object.fromEntries(owed)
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
      // A line of its own, so that an application that is down holds up no reply.
      line: `${surface} ${conversationId}`,
    })
  }
}

export const recordWebhooksOwed: HookRegistration = turnCreating.on(({ config, conversation, envelope }) => ({
  webhooks: webhooksOwed(config, conversation.row, envelope.lineage ?? NO_LINEAGE),
}))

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
