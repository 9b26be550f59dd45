/** Whether a call may start without anyone being asked, and the asking if not. */

import { randomUUID } from 'node:crypto'
import { AskRule, isAmong, type Principal, principalId, type ToolInput } from '@turnkeep/contracts'
import {
  type ActionRow,
  type ApprovalRow,
  findUnknownDuplicate,
  hashJson,
  insertApproval,
  latestApproval,
  lockStandingGrant,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import type { Admission } from '@turnkeep/runtime'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { announce } from '../children/approvals.ts'
import { postCards } from '../outbox/approval-cards.ts'
import { tellOfApproval } from '../outgoing-webhooks/events.ts'

const DEFAULT_TERMS = AskRule.parse('*')

export type Request = Pick<ApprovalRow, 'why' | 'offer'> & { terms: AskRule }

/** The grant that "always" would make. A change to the rule's terms changes its key, and so ends it. */
function offerOf(
  agent: string,
  turn: TurnRow,
  tool: string,
  { input, shown }: Admission,
  terms: AskRule,
): ApprovalRow['offer'] {
  const { always, approvers, selfApproval, when } = terms
  if (always === false) return null
  // A misspelt name would fix nothing, and so grant every call.
  if (always !== true && !always.every((name) => Object.hasOwn(input, name))) return null
  const covered = (all: ToolInput): ToolInput =>
    always === true ? all : Object.fromEntries(Object.entries(all).filter(([name]) => always.includes(name)))
  const key = hashJson([
    agent,
    tool,
    principalId(turn.principal),
    covered(input),
    { always, approvers, selfApproval, when },
  ])
  return { key, input: covered(shown) }
}

function approversOf({ approvers }: AskRule, turn: TurnRow): string[] {
  return approvers.map((who) => (who === 'requester' ? principalId(turn.principal) : who))
}

/** The config may have changed since the asking. Someone whom the rule no longer lets decide vouches for nothing. */
function stillCounts(approval: ApprovalRow, terms: AskRule, turn: TurnRow): boolean {
  const { decidedBy, selfApproval } = approval
  if (!decidedBy || !isAmong(decidedBy, approversOf(terms, turn))) return false
  return terms.selfApproval || !selfApproval || principalId(decidedBy) !== principalId(turn.principal)
}

/** Who vouches for the call, or what must be asked. No grant covers a call that may repeat an unknown one. */
export async function findConsent(
  { db, row }: LockedConversation,
  turn: TurnRow,
  action: ActionRow & { digest: string },
  admission: Admission,
): Promise<{ approver: Principal | null } | Request> {
  const twin = admission.effect === 'read' ? undefined : await findUnknownDuplicate(db, action, action.digest)
  if (!twin && !admission.ask) return { approver: action.approver }

  const approval = await latestApproval(db, action)
  const knewOfTwin = !twin?.endedAt || (approval && approval.createdAt >= twin.endedAt)
  const terms = admission.ask?.terms ?? DEFAULT_TERMS
  if (approval?.status === 'approved' && knewOfTwin && stillCounts(approval, terms, turn))
    return { approver: approval.decidedBy }

  if (twin) {
    const fate =
      twin.status === 'unknown'
        ? 'whose outcome is unknown'
        : 'which succeeded after it was reported as unknown'
    return { terms, offer: null, why: `It would repeat action ${twin.id}, ${fate}.` }
  }
  const offer = offerOf(row.agent, turn, action.tool, admission, terms)
  const grant = offer && (await lockStandingGrant(db, row.workspaceId, offer.key))
  return grant ? { approver: grant.grantedBy } : { terms, offer, why: admission.ask?.why ?? '' }
}

export async function requestApproval(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  { terms, offer, why }: Request,
): Promise<void> {
  const { id: actionId, workspaceId, conversationId, turnId, tool, input } = action
  const waiting = await updateAction(conversation.db, action, {
    status: 'waiting',
    waitingFor: 'approval',
    waitMs: terms.expires,
  })
  const { id: approvalId, expiresAt } = await insertApproval(conversation.db, {
    id: randomUUID(),
    workspaceId,
    conversationId,
    turnId,
    actionId,
    why,
    offer,
    ancestors: turn.mandate.ancestors?.map((above) => above.turnId) ?? [],
    homeId: conversation.row.homeId,
    approvers: approversOf(terms, turn),
    selfApproval: terms.selfApproval,
    expiresAt: waiting.deadlineAt ?? new Date(),
  })
  const data = {
    approvalId,
    actionId,
    tool,
    input,
    why,
    offersAlways: offer !== null,
    expiresAt: expiresAt.toISOString(),
  }
  await announce(conversation, { type: 'approval.requested', turnId, data })
  await tellOfApproval(conversation, turn, approvalId)
  await postCards.send(conversation, workspaceId, { id: approvalId, conversationId })
}
