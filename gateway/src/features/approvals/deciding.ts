/** The first decision wins, on whichever gateway it arrives. */

import { randomUUID } from 'node:crypto'
import { barToDeciding, type Input, namesOf } from '@turnkeep/contracts'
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
import { type Caller, reachOf } from '../../access/caller.ts'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { endApproval, stopAction } from '../../core/actions/ending.ts'
import { expireWait, turnOf, wakeTurn } from '../../core/actions/waits.ts'
import { query, type Store, type StoreError, transaction } from '../../core/database/store.ts'
import type { Hints } from '../../core/hints/hints.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'

type Decision = Input<'approvals.decide'>

/** Someone at the API or at a button, and the approvals that they may know of. */
export type Decider = Pick<Caller, 'principal' | 'tokenId'> & { reach: ApprovalReach }

export function approvalReach(caller: Caller, workspace?: string): ApprovalReach {
  return { ...reachOf(caller, workspace), names: namesOf(caller.principal) }
}

/** Why this decider may not decide, if it may not. */
function objection({ principal, tokenId }: Decider, approval: ApprovalView): string | undefined {
  // A token that asked in a user's name has asked.
  const requester = tokenId !== null && tokenId === approval.tokenId ? principal : approval.principal
  const bar = barToDeciding(principal, { ...approval, requester })
  const reasons = {
    viewer: 'A viewer changes nothing.',
    notNamed: `This approval is for ${approval.approvers.join(' or ') || 'nobody'} to decide.`,
    own: 'The rule does not let you decide your own request. Ask another approver.',
  }
  return bar && reasons[bar]
}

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
  const approval = await findApproval(db, decider.reach, decision.id)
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
  const seen = await findApproval(db, decider.reach, id)
  if (seen && (await findDisabled(db, seen.workspaceId, decider.principal))) throw disabled()
  const why = seen && objection(decider, seen)
  if (seen && !why) return seen
  const existing = seen ?? (await findApproval(db, { workspaceId: decider.reach.workspaceId }, id))
  if (existing) await audit(db, decider, 'approval.refused', existing)
  throw why ? refuse('forbidden', why) : notFound('approval', id)
}

export const decideApproval: (
  decider: Decider,
  decision: Decision,
) => Effect.Effect<ApprovalView, StoreError, Store | Hints> = Effect.fnUntraced(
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
      return (await findApproval(tx.db, decider.reach, id)) ?? approval
    })
    if (after.status === (decision.decision === 'approve' ? 'approved' : 'denied')) return after
    return yield* refuse('conflict', `This approval is already ${after.status}, and that stands.`)
  },
)
