/** The first decision wins, on whichever gateway it arrives. */

import { randomUUID } from 'node:crypto'
import type { Authority, Input, NewEvent } from '@turnkeep/contracts'
import type { ActionRow, ApprovalRow, Visibility } from '@turnkeep/db'
import {
  type ApprovalView,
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

/** Someone at the API or at a button, and the approvals that they may know of. */
export type Decider = Authority & { visibility: Visibility }

/** Runs in the transaction that closes an approval, however it closed. */
export const approvalClosed: Hook<
  (conversation: LockedConversation, event: NewEvent<'approval.closed'> & { seq: number }) => Promise<void>
> = defineHook()

/** Closes the action's approval, if one is pending. */
async function endApproval(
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

export const withdrawApproval: HookRegistration = waitEnding.on(async (conversation, action, status) => {
  if (action.waitingFor === 'approval')
    await endApproval(conversation, action, { status, decidedBy: null, reason: null })
})

function audit(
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

async function grantAlways(db: Sql, decider: Decider, approval: ApprovalView): Promise<void> {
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

async function apply(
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
  await endApproval(conversation, action, { status, decidedBy: decider.principal, reason })
  await audit(db, decider, `approval.${status}`, approval)
  if (status === 'denied') {
    const text = `Denied by an approver. The tool did not run.${reason ? ` Their reason: ${reason}` : ''}`
    await stopAction(conversation, action, 'denied', text)
  } else await updateAction(db, action, { status: 'approved', approver: decider.principal })
  if (decision.always) await grantAlways(db, decider, approval)
  await wakeTurn(conversation, turn)
}

/** A refusal is audited even where the decider is told only that there is no such approval. */
async function authorise(db: Sql, decider: Decider, id: string): Promise<ApprovalView> {
  const seen = await findApproval(db, decider.visibility, id)
  if (seen && (await findDisabled(db, seen.workspaceId, decider.principal))) throw disabled()
  const why = seen && whyMayNotDecide(decider, seen)
  if (seen && !why) return seen
  const existing = seen ?? (await findApproval(db, { workspaceId: decider.visibility.workspaceId }, id))
  if (existing) await audit(db, decider, 'approval.refused', existing)
  throw why ? refuse('forbidden', why) : notFound('approval', id)
}

export const decideApproval: (
  decider: Decider,
  decision: Decision,
) => Effect.Effect<ApprovalView, StoreError, StoreServices> = Effect.fnUntraced(
  function* (decider, decision) {
    const { id } = decision
    const approval = yield* query((db) => authorise(db, decider, id))
    if (decision.always && approval.offer === null) {
      return yield* refuse('invalid_request', 'always: This approval does not offer it. Approve once.')
    }
    const after = yield* transaction(async (tx) => {
      await changeTurn(tx, turnOf(approval), (conversation, turn) =>
        apply(conversation, turn, decider, decision),
      )
      return (await findApproval(tx.db, decider.visibility, id)) ?? approval
    })
    if (after.status === (decision.decision === 'approve' ? 'approved' : 'denied')) return after
    return yield* refuse('conflict', `This approval is already ${after.status}, and that stands.`)
  },
)
