/** The first decision wins, on whichever gateway it arrives. */
import { randomUUID } from 'node:crypto'
import { type Input, isAmong, namesOf, principalId } from '@turnkeep/contracts'
import {
  type ApprovalReach,
  type ApprovalView,
  findApproval,
  insertAudit,
  insertGrant,
  readAction,
  type Sql,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, reachOf, workspaceOf } from '../access/caller.ts'
import { endApproval, stopAction } from '../actions/ending.ts'
import { expire, turnOf, wake } from '../actions/waits.ts'
import type { Api } from '../api/handler.ts'
import { changeTurn, type LockedConversation } from '../conversations/locked.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'

type Decision = Input<'approvals.decide'>

export function approvalReach(caller: Caller, workspace?: string): ApprovalReach {
  return { ...reachOf(caller, workspace), names: namesOf(caller.principal) }
}

/** Why this caller may not decide, if it may not. */
export function objection({ principal, tokenId }: Caller, approval: ApprovalView): string | undefined {
  if (principal.role === 'viewer') return 'A viewer changes nothing.'
  if (!isAmong(principal, approval.approvers)) {
    return `This approval is for ${approval.approvers.join(' or ') || 'nobody'} to decide.`
  }
  // A token that asked in a user's name has asked.
  const asked =
    principalId(principal) === principalId(approval.principal) ||
    (tokenId !== null && tokenId === approval.tokenId)
  return asked && !approval.selfApproval
    ? 'The rule does not let you decide your own request. Ask another approver.'
    : undefined
}

function audit(
  db: Sql,
  caller: Caller,
  what: string,
  { id, workspaceId, tool, actionId }: ApprovalView,
): Promise<void> {
  return insertAudit(db, {
    workspaceId,
    actor: caller.principal,
    what,
    target: id,
    detail: { tool, actionId },
  })
}

async function grantAlways(tx: Sql, caller: Caller, approval: ApprovalView): Promise<void> {
  const { workspaceId, conversationId, tool, principal, offer } = approval
  const actor = caller.principal
  const row = { id: randomUUID(), workspaceId, conversationId, tool, principal, grantedBy: actor }
  const grant = offer && (await insertGrant(tx, { ...row, ...offer }))
  if (!grant) return
  await insertAudit(tx, {
    workspaceId,
    actor,
    what: 'grant.created',
    target: grant.id,
    detail: { tool, approvalId: approval.id },
  })
}

async function apply(
  conversation: LockedConversation,
  turn: TurnRow,
  caller: Caller,
  decision: Decision,
): Promise<void> {
  const { tx } = conversation
  const approval = await findApproval(tx, approvalReach(caller), decision.id)
  if (approval?.status !== 'pending') return
  const action = await readAction(tx, { id: approval.actionId, workspaceId: approval.workspaceId })
  if (action.overdue) return expire(conversation, turn, action)

  const status = decision.decision === 'approve' ? 'approved' : 'denied'
  const reason = decision.reason || null
  await endApproval(conversation, action, { status, decidedBy: caller.principal, reason })
  await audit(tx, caller, `approval.${status}`, approval)
  if (status === 'denied') {
    const text = `Denied by an approver. The tool did not run.${reason ? ` Their reason: ${reason}` : ''}`
    await stopAction(conversation, action, 'denied', text)
  } else await updateAction(tx, action, { status: 'approved', approver: caller.principal })
  if (decision.always) await grantAlways(tx, caller, approval)
  await wake(conversation, turn)
}

/** A refusal is audited even where the caller is told only that there is no such approval. */
async function authorise(db: Sql, caller: Caller, id: string): Promise<ApprovalView> {
  const seen = await findApproval(db, approvalReach(caller), id)
  const why = seen && objection(caller, seen)
  if (seen && !why) return seen
  const existing = seen ?? (await findApproval(db, { workspaceId: workspaceOf(caller), names: [] }, id))
  if (existing) await audit(db, caller, 'approval.refused', existing)
  throw why ? refuse('forbidden', why) : notFound('approval', id)
}

export const decideApproval: (caller: Caller, decision: Decision) => Api<ApprovalView> = Effect.fnUntraced(
  function* (caller, decision) {
    const { id } = decision
    const approval = yield* query((db) => authorise(db, caller, id))
    if (decision.always && approval.offer === null) {
      return yield* refuse('invalid_request', 'always: This approval does not offer it. Approve once.')
    }
    const after = yield* transaction(async (unit) => {
      await changeTurn(unit, turnOf(approval), (conversation, turn) =>
        apply(conversation, turn, caller, decision),
      )
      return (await findApproval(unit.tx, approvalReach(caller), id)) ?? approval
    })
    if (after.status === (decision.decision === 'approve' ? 'approved' : 'denied')) return after
    return yield* refuse('conflict', `This approval is already ${after.status}, and that stands.`)
  },
)
