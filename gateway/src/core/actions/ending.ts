/** Every way in which an action ends. Each gives the model exactly one result for its call. */

import type { ActionOutcome, ArtifactRef, EventData } from '@turnkeep/contracts'
import { hasEnded } from '@turnkeep/contracts'
import { type ActionRow, raiseAlert, readOpenActions, updateAction } from '@turnkeep/db'
import { type Ending, unknownOutcomeText } from '@turnkeep/runtime'
import { runHook } from '../database/store.ts'
import type { Hook, HookRegistration } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import { storeArtifacts } from '../transcript/artifacts.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { turnStopping } from '../turns/locked-conversation.ts'

/** Runs when a waiting action is about to end, so that a request which it left open can be withdrawn. */
export const waitEnding: Hook<
  (conversation: LockedConversation, action: ActionRow, why: 'cancelled' | 'expired') => Promise<void>
> = defineHook()

export function resultOf(
  { id: actionId, tool, step, place }: ActionRow,
  status: ActionOutcome,
  text: string,
  artifacts: ArtifactRef[],
): EventData<'tool.result'> {
  return { actionId, tool, step, place, status, text, artifacts }
}

/** `attachments` are artifacts that are stored already and belong to the result. */
export async function endAction(
  conversation: LockedConversation,
  action: ActionRow,
  ending: Ending,
  attachments: ArtifactRef[] = [],
): Promise<void> {
  const { id: actionId, turnId, workspaceId, tool } = action
  // If an earlier try had started, refusing this one does not undo that.
  const mayHaveActed = ending.refused && action.tries > 0 && action.effect !== 'read' && !action.atomic
  const status = mayHaveActed ? 'unknown' : ending.status
  const text = mayHaveActed
    ? unknownOutcomeText('It had started, and was stopped before its result came.')
    : ending.text

  if (action.waitingFor !== null) await runHook(conversation, waitEnding, conversation, action, 'cancelled')
  const artifacts = [...attachments, ...(await storeArtifacts(conversation, 'result', ending.files ?? []))]
  const resultSeq = conversation.append({
    type: 'tool.result',
    turnId,
    data: resultOf(action, status, text, artifacts),
  })
  conversation.append({ type: 'action.ended', turnId, data: { actionId, tool, status } })
  await updateAction(conversation.buffered, action, { status, resultSeq, arguments: null })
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

/**
 * No action stays open in a turn that has ended. In a turn that has only lost its process, a running unsafe action
 * becomes unknown, and the next attempt starts the other actions again.
 */
export const closeOpenActions: HookRegistration = turnStopping.on(async (conversation, turn, next) => {
  // A turn completes only after all its calls have results.
  if (turn.steps === 0 || next === 'completed') return
  for (const action of await readOpenActions(conversation.db, turn)) {
    if (hasEnded(next)) {
      await stopAction(
        conversation,
        action,
        'cancelled',
        'Cancelled: the turn ended before this call had a result.',
      )
    } else if (action.status === 'running' && action.effect === 'unsafe') {
      await endAction(conversation, action, {
        status: 'unknown',
        text: unknownOutcomeText('Its process stopped while it ran.'),
      })
    }
  }
})
