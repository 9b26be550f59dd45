/**
 * Approves or denies a pending approval. Decisions are applied under the conversation's lock, so the first one wins,
 * whichever gateway it arrives at.
 */

import { randomUUID } from 'node:crypto'
import type { Authority, Input, NewEvent } from '@turnkeep/contracts'
import type { ActionRow, ApprovalRow, Visibility } from '@turnkeep/db'
import {
  type ApprovalView,
  actionsAwaitingConsent,
  closeApproval,
  findApproval,
  insertAudit,
  insertGrant,
  readAction,
  type Sql,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { whyMayNotDecide } from '../../access/permissions.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { stopAction, waitEnding } from '../../core/actions/ending.ts'
import { expireWait, turnOf, wakeTurn } from '../../core/actions/waits.ts'
import type { StoreServices } from '../../core/database/store.ts'
import { query, runHook, type StoreError, transaction } from '../../core/database/store.ts'
import type { Hook, HookRegistration } from '../../core/hooks.ts'
import { defineHook } from '../../core/hooks.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'

type Decision = Input<'approvals.decide'>

/** The authority of someone who decides, through the API or a button in a chat, and which approvals they may see. */
export type Decider = Authority & { visibility: Visibility }

/** Runs in the transaction that closes an approval, however it closed. */
export const approvalClosed: Hook<
  (conversation: LockedConversation, event: NewEvent<'approval.closed'> & { seq: number }) => Promise<void>
> = defineHook()

/** Closes the action's approval, if one is pending. */
export async function endApproval(
  conversation: LockedConversation,
  action: ActionRow,
  verdict: Pick<ApprovalRow, 'status' | 'decidedBy' | 'reason'>,
): Promise<void> {
  const closed = await closeApproval(conversation.db, action, verdict)
  if (!closed) return
  const data = {
    approvalId: closed.id,
    status: verdict.status,
    by: verdict.decidedBy,
    reason: verdict.reason,
  }
  const event = { type: 'approval.closed', turnId: action.turnId, data } as const
  await runHook(conversation, approvalClosed, conversation, { ...event, seq: conversation.append(event) })
}

/** Closes the pending approval of an action whose wait ends without a decision, as on a cancel or at its deadline. */
export const withdrawApproval: HookRegistration = waitEnding.on(async (conversation, action, status) => {
  if (action.waitingFor === 'approval')
    await endApproval(conversation, action, { status, decidedBy: null, reason: null })
})

function auditApproval(
  db: Sql,
  decider: Decider,
  what: string,
  { id, workspaceId, tool, actionId }: ApprovalView,
): Promise<void> {
  return insertAudit(db, {
    workspaceId,
    actor: decider.principal,
    what,
    target: id,
    detail: { tool, actionId },
  })
}

async function createStandingGrant(db: Sql, decider: Decider, approval: ApprovalView): Promise<void> {
  const { workspaceId, conversationId, tool, principal, offer } = approval
  const actor = decider.principal
  const row = { id: randomUUID(), workspaceId, conversationId, tool, principal, grantedBy: actor }
  const grant = offer && (await insertGrant(db, { ...row, ...offer }))
  if (!grant) return
  await insertAudit(db, {
    workspaceId,
    actor,
    what: 'grant.created',
    target: grant.id,
    detail: { tool, approvalId: approval.id },
  })
}

async function applyDecision(
  conversation: LockedConversation,
  turn: TurnRow,
  decider: Decider,
  decision: Decision,
): Promise<void> {
  const { db } = conversation
  const approval = await findApproval(db, decider.visibility, decision.id)
  if (approval?.status !== 'pending') return
  const action = await readAction(db, { id: approval.actionId, workspaceId: approval.workspaceId })
  if (action.overdue) return expireWait(conversation, turn, action)

  const status = decision.decision === 'approve' ? 'approved' : 'denied'
  const reason = decision.reason || null
  const verdict = { status, decidedBy: decider.principal, reason } as const
  await endApproval(conversation, action, verdict)
  await auditApproval(db, decider, `approval.${status}`, approval)
  if (status === 'denied') {
    const text = `Denied by an approver. The tool did not run.${reason ? ` Their reason: ${reason}` : ''}`
    await stopAction(conversation, action, 'denied', text)
  } else if (approval.consentTo !== null) {
    await updateAction(db, action, { status: 'requested' })
    // Calls that run together have each asked, and one consent covers them all.
    for (const ref of await actionsAwaitingConsent(db, turn, approval.consentTo)) {
      const other = await readAction(db, ref)
      await endApproval(conversation, other, verdict)
      await updateAction(db, other, { status: 'requested' })
    }
  } else await updateAction(db, action, { status: 'approved', approver: decider.principal })
  if (decision.always) await createStandingGrant(db, decider, approval)
  await wakeTurn(conversation, turn)
}

/**
 * Returns the approval if the decider may decide it. A refused attempt is audited, even if the decider cannot see the
 * approval and is told only that it does not exist.
 */
async function authoriseDecision(db: Sql, decider: Decider, id: string): Promise<ApprovalView> {
  const visible = await findApproval(db, decider.visibility, id)
  if (visible && (await findDisabled(db, visible.workspaceId, decider.principal))) throw disabled()
  const why = visible && whyMayNotDecide(decider, visible)
  if (visible && !why) return visible
  const existing = visible ?? (await findApproval(db, { workspaceId: decider.visibility.workspaceId }, id))
  if (existing) await auditApproval(db, decider, 'approval.refused', existing)
  throw why ? refuse('forbidden', why) : notFound('approval', id)
}

export const decideApproval: (
  decider: Decider,
  decision: Decision,
) => Effect.Effect<ApprovalView, StoreError, StoreServices> = Effect.fnUntraced(
  function* (decider, decision) {
    const { id } = decision
    const approval = yield* query((db) => authoriseDecision(db, decider, id))
    if (decision.always && approval.offer === null) {
      return yield* refuse('invalid_request', 'always: This approval does not offer it. Approve once.')
    }
    const decided = yield* transaction(async (tx) => {
      await changeTurn(tx, turnOf(approval), (conversation, turn) =>
        applyDecision(conversation, turn, decider, decision),
      )
      return (await findApproval(tx.db, decider.visibility, id)) ?? approval
    })
    if (decided.status === (decision.decision === 'approve' ? 'approved' : 'denied')) return decided
    return yield* refuse('conflict', `This approval is already ${decided.status}, and that stands.`)
  },
)
