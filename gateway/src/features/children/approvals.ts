/**
 * Nobody watches a child's conversation, so its approval events are copied to the conversation at the root of its tree,
 * where the person is. A child's row has that conversation's id as `homeId`.
 */
import { findApproval, lockConversation } from '@turnkeep/db'
import type { HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeConversation } from '../../core/turns/locked-conversation.ts'
import { approvalRequested } from '../approvals/asking.ts'
import { approvalClosed } from '../approvals/deciding.ts'
import { copyIfChild, EventCopy } from './copying.ts'

export const copyApprovalToRoot: Job<EventCopy> = defineJob(
  'child.approval',
  EventCopy,
  async (tx, workspaceId, { homeId, event }) => {
    const row = await lockConversation(tx.db, { id: homeId, workspaceId })
    if (!row || (event.type !== 'approval.requested' && event.type !== 'approval.closed')) return
    const approval = await findApproval(tx.db, { workspaceId }, event.data.approvalId)
    // Jobs run in any order, so the event that closes this approval may have been copied already.
    if (!approval || (event.type === 'approval.requested' && approval.status !== 'pending')) return
    await changeConversation(tx, row, async ({ append }) =>
      append({ ...event, turnId: approval.ancestors[0] ?? null }),
    )
    for (const key of approval.ancestors) tx.hint({ kind: 'rested', key })
  },
)

export const copyApprovalsOfChildren: readonly HookRegistration[] = [
  approvalRequested.on((conversation, _turn, event) => copyIfChild(copyApprovalToRoot, conversation, event)),
  approvalClosed.on((conversation, event) => copyIfChild(copyApprovalToRoot, conversation, event)),
]
