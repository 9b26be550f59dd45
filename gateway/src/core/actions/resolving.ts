/**
 * An unknown outcome ends when an operator or a late result resolves it. The transcript keeps what was said at the
 * time, so everyone who was told "unknown" gets a new event: the chat at once, and the model before its next call.
 */
import type { Action, EventData } from '@turnkeep/contracts'
import {
  type ActionRow,
  closeAlert,
  raiseAlert,
  type TurnRow,
  updateAndReadAction,
  updateState,
} from '@turnkeep/db'
import { truncate } from '@turnkeep/runtime'
import { runHook } from '../database/store.ts'
import { defineHook, type Hook } from '../hooks.ts'
import { notifySender } from '../transcript/notices.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

const MAX_ARGUMENTS_CHARS = 500
const MAX_RESULT_CHARS = 2000

export type ResolvedOutcome = EventData<'action.resolved'>

/** Runs in the transaction that resolves an action. `turn` is the action's own, and may have ended long ago. */
export const actionResolved: Hook<
  (
    conversation: LockedConversation,
    turn: TurnRow,
    action: ActionRow,
    outcome: ResolvedOutcome,
  ) => Promise<void>
> = defineHook()

export const clip = (text: string, length: number): string =>
  text.length > length ? `${truncate(text, length)}… (the rest is left out)` : text

/** Tells the chat and the model of `turn`'s conversation. `textForModel` may hold what a `user` token may not read. */
export async function announceResolution(
  conversation: LockedConversation,
  turn: TurnRow,
  outcome: ResolvedOutcome,
  textForModel: string,
): Promise<void> {
  const { row, append, buffered } = conversation
  const { actionId, tool, status, by } = outcome
  const turnId = turn.id
  append({ type: 'action.resolved', turnId, data: outcome })
  const source = by ? 'An operator has checked' : 'Its result has come'
  const text = `The outcome of a call of ${tool} was unknown. ${source}: it ${status}.`
  await notifySender(conversation, turn.route, {
    type: 'notice',
    turnId,
    data: { code: 'action_resolved', text },
  })
  // After `/new`, the model reads nothing of what came before.
  if (turn.firstSeq <= row.freshAfter) return
  const seq = append({ type: 'tool.resolved', turnId, data: { actionId, tool, status, text: textForModel } })
  await updateState(buffered, row, { untold: [...row.untold, seq] })
}

/** Puts the resolutions and stops that the model has not been told of into its prompts, from the running turn's next one on. */
export async function tellResolutions(conversation: LockedConversation, turn: TurnRow): Promise<void> {
  const { row, append, buffered } = conversation
  if (row.untold.length === 0) return
  const events = row.untold.filter((seq) => seq > row.freshAfter)
  if (events.length > 0) append({ type: 'turn.told', turnId: turn.id, data: { events } })
  await updateState(buffered, row, { untold: [] })
}

/** Records what really became of an unknown action. `result` is what its tool answered in the end, if it did. */
export async function resolveAction(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  status: ResolvedOutcome['status'],
  { result, ...resolution }: NonNullable<Action['resolution']> & { result?: string },
): Promise<ActionRow> {
  const { id: actionId, workspaceId, tool, input } = action
  const { by, note } = resolution
  const resolved = await updateAndReadAction(conversation.db, action, { status, resolution })
  await closeAlert(conversation.db, { workspaceId, kind: 'action_unknown', target: actionId }, by)

  const call = `${tool}(${clip(JSON.stringify(input), MAX_ARGUMENTS_CHARS)})`
  const evidence = by
    ? `An operator has checked.${note && ` Their note: ${note}`}`
    : `Its result came late: ${clip(result ?? '', MAX_RESULT_CHARS)}`
  const outcome = { actionId, tool, status, by }
  await announceResolution(
    conversation,
    turn,
    outcome,
    `The call ${call}, whose outcome was unknown, ${status}. ${evidence}`,
  )
  await runHook(conversation, actionResolved, conversation, turn, resolved, outcome)
  return resolved
}

/**
 * Takes a result that came after its action had ended, and returns whether it resolved the action. The tool knows best,
 * so its result also overrules an operator who said the opposite, with an alert. `text` must have its secrets masked.
 */
export async function takeLateResult(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  { status, text }: Pick<ResolvedOutcome, 'status'> & { text: string },
  note: string,
): Promise<boolean> {
  const overrules = Boolean(action.resolution?.by) && action.status !== status
  if (action.status !== 'unknown' && !overrules) return false
  await resolveAction(conversation, turn, action, status, { by: null, note, result: text })
  if (overrules) {
    await raiseAlert(conversation.db, {
      workspaceId: action.workspaceId,
      kind: 'action_contradicted',
      target: action.id,
      detail: `A call of ${action.tool} was resolved as ${action.status}, but its result has come since and says that it ${status}. Check whatever was done on that resolution.`,
    })
  }
  return true
}
