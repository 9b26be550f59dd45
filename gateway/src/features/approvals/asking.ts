/**
 * Decides whether a tool call may start, and requests an approval if not. A call needs one if an `ask` rule matches it,
 * if it could give private data away after outside text, or if it would repeat an identical call whose outcome is unknown.
 */

import { randomUUID } from 'node:crypto'
import type { Mark, NewEvent } from '@turnkeep/contracts'
import {
  AskRule,
  describeSources,
  isAmong,
  isSameParty,
  type Principal,
  principalId,
  type ToolInput,
} from '@turnkeep/contracts'
import {
  type ActionRow,
  type ApprovalRow,
  hashJson,
  insertApproval,
  latestApproval,
  lockActiveGrant,
  lockUnknownDuplicates,
  type TurnRow,
  updateAndReadAction,
} from '@turnkeep/db'
import type { Admission } from '@turnkeep/runtime'
import { actionStarting, type JudgedAdmission } from '../../core/actions/admission.ts'
import { runHook } from '../../core/database/store.ts'
import type { Hook, HookRegistration } from '../../core/hooks.ts'
import { defineHook } from '../../core/hooks.ts'
import { markOf } from '../../core/transcript/marks.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { describeRepeat, withdrawIfDone } from './repeats.ts'

/** Runs in the transaction that asks for an approval, so that approvers can be told. */
export const approvalRequested: Hook<
  (
    conversation: LockedConversation,
    turn: TurnRow,
    event: NewEvent<'approval.requested'> & { seq: number },
  ) => Promise<void>
> = defineHook()

/**
 * For a call that needs approval although no `ask` rule gives the terms.
 */
const DEFAULT_TERMS = AskRule.parse('*')

type ApprovalRequest = Pick<ApprovalRow, 'why' | 'offer' | 'repeats'> & { terms: AskRule; consentTo?: string }

/**
 * The standing grant that approving with "always" would create, or null if the rule offers none. The rule's terms are
 * part of the grant's key, so changing them in the config invalidates the grant.
 */
function grantOfferOf(
  agent: string,
  turn: TurnRow,
  tool: string,
  { input, shown }: Admission,
  terms: AskRule,
): ApprovalRow['offer'] {
  const { always, approvers, selfApproval, when } = terms
  if (always === false) return null
  // `always` lists the arguments that a grant is tied to. With a misspelt name, the grant would cover any value.
  if (always !== true && !always.every((name) => Object.hasOwn(input, name))) return null
  const coveredArguments = (all: ToolInput): ToolInput =>
    always === true ? all : Object.fromEntries(Object.entries(all).filter(([name]) => always.includes(name)))
  const key = hashJson([
    agent,
    tool,
    principalId(turn.authority.principal),
    coveredArguments(input),
    { always, approvers, selfApproval, when },
  ])
  return { key, input: coveredArguments(shown) }
}

function approversOf({ approvers }: AskRule, turn: TurnRow): string[] {
  return approvers.map((who) => (who === 'requester' ? principalId(turn.authority.principal) : who))
}

/**
 * Checks a given approval against the current rule, because the config may have changed since it was requested. An
 * approval by someone who may no longer decide does not count.
 */
function isStillValid(approval: ApprovalRow, terms: AskRule, turn: TurnRow): boolean {
  const { decidedBy, selfApproval } = approval
  if (!decidedBy || !isAmong(decidedBy, approversOf(terms, turn))) return false
  return terms.selfApproval || !selfApproval || !isSameParty(decidedBy, turn.authority.principal)
}

/**
 * Returns who approved the call (null if it needs no approval), or else the approval to request. A call that would
 * repeat an unknown one needs an approval that was requested after that call ended. No standing grant covers it.
 * `ended` means that the call was withdrawn, because the call that it was to repeat has succeeded.
 */
async function findApproverOrRequest(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow & { digest: string },
  admission: JudgedAdmission,
): Promise<{ approver: Principal | null } | ApprovalRequest | 'ended'> {
  const { db, remembered, row } = conversation
  const home = { workspaceId: row.workspaceId, homeId: row.homeId ?? row.id }
  const duplicates =
    admission.effect === 'read' ? [] : await lockUnknownDuplicates(remembered, home, action.digest)
  const unknownDuplicate = duplicates.find(({ status }) => status !== 'failed')
  const needsApproval =
    unknownDuplicate !== undefined || admission.ask !== undefined || admission.leak !== undefined
  const approval = needsApproval || action.approver ? await latestApproval(db, action) : undefined
  if (approval && (await withdrawIfDone(conversation, action, approval))) return 'ended'
  if (!needsApproval) return { approver: action.approver }

  const wasRequestedAfterDuplicate =
    !unknownDuplicate?.endedAt || (approval && approval.createdAt >= unknownDuplicate.endedAt)
  const terms = admission.ask?.terms ?? DEFAULT_TERMS
  if (approval?.status === 'approved' && wasRequestedAfterDuplicate && isStillValid(approval, terms, turn))
    return { approver: approval.decidedBy }

  // Whatever the reason for asking, the call is withdrawn if one of these turns out to have succeeded.
  const repeats = duplicates.flatMap(({ id, status }) => (status === 'succeeded' ? [] : [id]))
  if (unknownDuplicate) return { terms, offer: null, repeats, why: describeRepeat(unknownDuplicate) }
  // Whoever gave a grant did not know what this conversation would read.
  if (admission.leak) return { terms, offer: null, repeats, why: admission.ask?.why ?? '' }
  const offer = grantOfferOf(row.agent, turn, action.tool, admission, terms)
  const grant = offer && (await lockActiveGrant(db, row.workspaceId, offer.key))
  return grant ? { approver: grant.grantedBy } : { terms, offer, repeats, why: admission.ask?.why ?? '' }
}

/** Whatever the reason for asking, an approver should know who may have put the call into the model's head. */
function withOutsideText(why: string, { outside }: Mark, leak: string | undefined): string {
  const origin = outside.length > 0 && `The agent has read outside text, from ${describeSources(outside)}.`
  return [why, origin, leak].filter(Boolean).join(' ')
}

export async function requestApproval(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  { terms, offer, repeats, why, consentTo }: ApprovalRequest,
): Promise<void> {
  const { id: actionId, workspaceId, conversationId, turnId, tool, input } = action
  const waiting = await updateAndReadAction(conversation.db, action, {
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
    repeats,
    consentTo: consentTo ?? null,
    ancestors: turn.lineage.ancestors.map((ancestor) => ancestor.turnId),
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

export const requestApprovalIfNeeded: HookRegistration = actionStarting.on(
  async (conversation, turn, action, checked, admission) => {
    const answer = await findApproverOrRequest(conversation, turn, { ...action, ...checked }, admission)
    if (answer === 'ended' || 'approver' in answer) return answer
    const why = withOutsideText(answer.why, action.mark ?? markOf(conversation.row), admission.leak)
    await requestApproval(conversation, turn, await updateAndReadAction(conversation.db, action, checked), {
      ...answer,
      why,
    })
    return 'waiting'
  },
)
