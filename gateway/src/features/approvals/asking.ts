/** Whether a call may start without anyone being asked, and the asking if not. */

import { randomUUID } from 'node:crypto'
import type { NewEvent } from '@turnkeep/contracts'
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
import { actionStarting } from '../../core/actions/admission.ts'
import { runHook } from '../../core/database/store.ts'
import type { Hook, HookRegistration } from '../../core/hooks.ts'
import { defineHook } from '../../core/hooks.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

/** Runs in the transaction that asks for an approval, so that approvers can be told. */
export const approvalRequested: Hook<
  (
    conversation: LockedConversation,
    turn: TurnRow,
    event: NewEvent<'approval.requested'> & { seq: number },
  ) => Promise<void>
> = defineHook()

const DEFAULT_TERMS = AskRule.parse('*')

type Request = Pick<ApprovalRow, 'why' | 'offer'> & { terms: AskRule }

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
    principalId(turn.authority.principal),
    covered(input),
    { always, approvers, selfApproval, when },
  ])
  return { key, input: covered(shown) }
}

function approversOf({ approvers }: AskRule, turn: TurnRow): string[] {
  return approvers.map((who) => (who === 'requester' ? principalId(turn.authority.principal) : who))
}

/** The config may have changed since the asking. Someone whom the rule no longer lets decide vouches for nothing. */
function stillCounts(approval: ApprovalRow, terms: AskRule, turn: TurnRow): boolean {
  const { decidedBy, selfApproval } = approval
  if (!decidedBy || !isAmong(decidedBy, approversOf(terms, turn))) return false
  return (
    terms.selfApproval || !selfApproval || principalId(decidedBy) !== principalId(turn.authority.principal)
  )
}

/** Who vouches for the call, or what must be asked. No grant covers a call that may repeat an unknown one. */
async function findConsent(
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

async function requestApproval(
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
    ancestors: turn.lineage.ancestors.map((above) => above.turnId),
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
  const event = { type: 'approval.requested', turnId, data } as const
  await runHook(conversation, approvalRequested, conversation, turn, {
    ...event,
    seq: conversation.append(event),
  })
}

export const askIfNeeded: HookRegistration = actionStarting.on(
  async (conversation, turn, action, checked, admission) => {
    const consent = await findConsent(conversation, turn, { ...action, ...checked }, admission)
    if ('approver' in consent) return consent
    await requestApproval(conversation, turn, await updateAction(conversation.db, action, checked), consent)
    return 'waiting'
  },
)
