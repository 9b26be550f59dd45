/**
 * A call that would repeat an unknown one waits for approval. This file holds what happens to it when the unknown call
 * is resolved. If that succeeded, the repeat is withdrawn. If it failed, the approval stays and says so.
 *
 * Approvals in other conversations hear by a job. Nothing depends on how soon: the repeat's start checks again.
 */
import {
  type ActionRow,
  type ApprovalRow,
  findPendingRepeats,
  latestApproval,
  lockTurn,
  readAction,
  readStatuses,
  rewordApproval,
  type Sql,
  type TurnRow,
} from '@turnkeep/db'
import { z } from 'zod'
import { stopAction } from '../../core/actions/ending.ts'
import { actionResolved } from '../../core/actions/resolving.ts'
import { turnOf, wakeTurn } from '../../core/actions/waits.ts'
import { runHook } from '../../core/database/store.ts'
import { defineHook, type Hook, type HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'
import { endApproval } from './deciding.ts'

type EarlierCall = Pick<ActionRow, 'id' | 'status'>

const REPEAT_SENTENCE = /It would repeat action ([0-9a-f-]{36}), whose outcome is unknown\./

/** Why a call that would repeat `earlier` needs approval. */
export function describeRepeat({ id, status }: EarlierCall): string {
  const opening = `It would repeat action ${id}`
  if (status === 'unknown') return `${opening}, whose outcome is unknown.`
  if (status === 'failed') return `${opening}, which has turned out to have failed.`
  return `${opening}, which succeeded after it was reported as unknown.`
}

/** Runs in the transaction that changes the `why` of a pending approval. `resolvedId` is the action that caused that. */
export const approvalReworded: Hook<
  (conversation: LockedConversation, approvalId: string, resolvedId: string) => Promise<void>
> = defineHook()

/** The calls that were unknown when the approval was requested, as they stand now. 0.1.0 named one, in `why` only. */
async function earlierCallsOf(db: Sql, { workspaceId, repeats, why }: ApprovalRow): Promise<EarlierCall[]> {
  const ids = repeats ?? REPEAT_SENTENCE.exec(why)?.slice(1) ?? []
  return ids.length > 0 ? readStatuses(db, workspaceId, ids) : []
}

/**
 * Ends an action that has not started, if its approval was requested to repeat an unknown call that has turned out to
 * have succeeded. It makes no difference whether the approval was given. True if the action has ended.
 */
export async function withdrawIfDone(
  conversation: LockedConversation,
  action: ActionRow,
  approval: ApprovalRow,
): Promise<boolean> {
  if (action.tries > 0) return false
  const done = (await earlierCallsOf(conversation.db, approval)).find(({ status }) => status === 'succeeded')
  if (!done) return false
  const reason = `The same call, action ${done.id}, has turned out to have succeeded.`
  await endApproval(conversation, action, { status: 'cancelled', decidedBy: null, reason })
  const text = `Withdrawn: ${reason} This repeat of it did not run, and is not needed.`
  await stopAction(conversation, action, 'cancelled', text)
  return true
}

async function reviseApproval(
  conversation: LockedConversation,
  turn: TurnRow,
  actionId: string,
  resolvedId: string,
): Promise<void> {
  const { db } = conversation
  const action = await readAction(db, { id: actionId, workspaceId: turn.workspaceId })
  const approval = await latestApproval(db, action)
  if (approval?.status !== 'pending') return
  if (await withdrawIfDone(conversation, action, approval)) return wakeTurn(conversation, turn)

  const earlier = await earlierCallsOf(db, approval)
  const named =
    earlier.find(({ status }) => status !== 'failed') ?? earlier.find(({ id }) => id === resolvedId)
  const why = named ? approval.why.replace(REPEAT_SENTENCE, describeRepeat(named)) : approval.why
  if (why === approval.why) return
  await rewordApproval(db, conversation.row, approval, why)
  await runHook(conversation, approvalReworded, conversation, approval.id, resolvedId)
}

const Repeat = z.object({ id: z.uuid(), conversationId: z.uuid(), turnId: z.uuid(), resolvedId: z.uuid() })

export const reviseApprovalElsewhere: Job<z.infer<typeof Repeat>> = defineJob(
  'approval.revision',
  Repeat,
  (tx, workspaceId, { resolvedId, ...repeat }) =>
    changeTurn(tx, turnOf({ ...repeat, workspaceId }), (conversation, turn) =>
      reviseApproval(conversation, turn, repeat.id, resolvedId),
    ),
)

export const reviseApprovalsOfRepeats: HookRegistration = actionResolved.on(
  async (conversation, _turn, { id: resolvedId, workspaceId, conversationId, digest }) => {
    if (digest === null) return
    for (const repeat of await findPendingRepeats(conversation.db, workspaceId, digest)) {
      const turn =
        repeat.conversationId === conversationId &&
        (await lockTurn(conversation.db, { id: repeat.turnId, workspaceId }))
      if (turn) await reviseApproval(conversation, turn, repeat.id, resolvedId)
      else await reviseApprovalElsewhere.send(conversation, workspaceId, { ...repeat, resolvedId })
    }
  },
)
