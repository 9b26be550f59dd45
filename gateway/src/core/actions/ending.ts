/** Every way in which an action ends. Each gives the model exactly one result for its call. */

import type { Action, ActionOutcome, ArtifactRef } from '@turnkeep/contracts'
import {
  type ActionRow,
  type ApprovalRow,
  closeAlert,
  closeApproval,
  raiseAlert,
  readOpenActions,
  type Sql,
  type TurnRow,
  updateAction,
  updateCards,
} from '@turnkeep/db'
import { type Ending, unknownText } from '@turnkeep/runtime'
import { announce } from '../../features/children/approvals.ts'
import { storeArtifacts } from '../transcript/artifacts.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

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
  await announce(conversation, { type: 'approval.closed', turnId: action.turnId, data })
  await updateCards(conversation.later, closed)
  conversation.hint({ kind: 'delivery', key: 'due' })
}

/** `attachments` are artifacts that are stored already and belong to the result. */
export async function endAction(
  conversation: LockedConversation,
  action: ActionRow,
  ending: Ending,
  attachments: ArtifactRef[] = [],
): Promise<void> {
  const { id: actionId, turnId, workspaceId, tool, step, place } = action
  // A refusal now does not undo a start before.
  const mayHaveActed = ending.refused && action.tries > 0 && action.effect !== 'read' && !action.atomic
  const status = mayHaveActed ? 'unknown' : ending.status
  const text = mayHaveActed
    ? unknownText('It had started, and was stopped before its result came.')
    : ending.text

  if (action.waitingFor === 'approval') {
    await endApproval(conversation, action, { status: 'cancelled', decidedBy: null, reason: null })
  }
  const artifacts = [...attachments, ...(await storeArtifacts(conversation, 'result', ending.files ?? []))]
  const resultSeq = conversation.append({
    type: 'tool.result',
    turnId,
    data: { actionId, tool, step, place, status, text, artifacts },
  })
  conversation.append({ type: 'action.ended', turnId, data: { actionId, tool, status } })
  await updateAction(conversation.db, action, { status, resultSeq, arguments: null })
  if (status === 'unknown') {
    const detail = `Nobody knows whether a call of ${tool} had its effect. Find out, then resolve the action.`
    await raiseAlert(conversation.db, { workspaceId, kind: 'action_unknown', target: actionId, detail })
  }
}

/** Ends an action without a result of its own. It is unknown if it had started. */
export function stopAction(
  conversation: LockedConversation,
  action: ActionRow,
  status: ActionOutcome,
  text: string,
): Promise<void> {
  return endAction(conversation, action, { status, text, refused: true })
}

/** For a turn that is about to end. */
export async function cancelActions(conversation: LockedConversation, turn: TurnRow): Promise<void> {
  for (const action of await readOpenActions(conversation.db, turn)) {
    await stopAction(
      conversation,
      action,
      'cancelled',
      'Cancelled: the turn ended before this call had a result.',
    )
  }
}

/** For a turn that has lost its process. The next attempt starts the other running actions again. */
export async function markUnsafeActionsUnknown(
  conversation: LockedConversation,
  turn: TurnRow,
): Promise<void> {
  for (const action of await readOpenActions(conversation.db, turn)) {
    if (action.status !== 'running' || action.effect !== 'unsafe') continue
    await endAction(conversation, action, {
      status: 'unknown',
      text: unknownText('Its process stopped while it ran.'),
    })
  }
}

/** Says what became of an unknown action. The transcript keeps what the model was told. */
export async function resolveAction(
  db: Sql,
  action: ActionRow,
  status: 'succeeded' | 'failed',
  resolution: NonNullable<Action['resolution']>,
): Promise<ActionRow> {
  const resolved = await updateAction(db, action, { status, resolution })
  await closeAlert(
    db,
    { workspaceId: action.workspaceId, kind: 'action_unknown', target: action.id },
    resolution.by,
  )
  return resolved
}

/**
 * For a result that comes after its action has ended, and says whether it resolved the action.
 * An operator's resolution stands, but they hear of a result that contradicts it.
 */
export async function takeLateResult(
  db: Sql,
  action: ActionRow,
  status: 'succeeded' | 'failed',
  note: string,
): Promise<boolean> {
  if (action.status === 'unknown') {
    await resolveAction(db, action, status, { by: null, note })
    return true
  }
  if (action.resolution?.by && action.status !== status) {
    await raiseAlert(db, {
      workspaceId: action.workspaceId,
      kind: 'action_contradicted',
      target: action.id,
      detail: `A call of ${action.tool} was resolved as ${action.status}, but its result has come since and says that it ${status}. Check whatever was done on that resolution.`,
    })
  }
  return false
}
