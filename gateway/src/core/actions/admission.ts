/** The last gate before a tool runs. The action's start is committed here, so that no effect goes unrecorded. */
import type { Config, Principal } from '@turnkeep/contracts'
import type { ActionRow, TurnRow } from '@turnkeep/db'
import { findPause, hashJson, updateAction } from '@turnkeep/db'
import type { ActionState, Admission, WantedConnection } from '@turnkeep/runtime'
import { findLapseOfTurn } from '../../access/standing.ts'
import type { Hook } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { findStopAbove } from '../turns/stops.ts'
import { stopAction } from './ending.ts'
import { type FlowCheck, markStart, whyCouldLeak } from './flow.ts'

export interface ActionStart extends Admission, FlowCheck {
  /** Whether the tool runs in this same transaction, as a gateway tool does. */
  atomic: boolean
  callbackHash: string | undefined
}

/** The fields of an action that record what was checked. `digest` is the hash of the tool's name and arguments. */
export type CheckedCall = Pick<ActionRow, 'input' | 'sensitive' | 'effect' | 'atomic'> & { digest: string }

/** The action may start, and `approver` vouched for it if anyone had to. Or it was made to wait, or ended. */
export type Consent = { approver: Principal | null } | ActionState

/** `leak` says how the call could give private data away. Such a call needs an approval, as one with `ask` does. */
export type JudgedAdmission = Admission & Pick<FlowCheck, 'config'> & { leak: string | undefined }

/** Runs just before an action starts. A listener can make the action wait or end it, and names whoever approved it. */
export const actionStarting: Hook<
  (
    conversation: LockedConversation,
    turn: TurnRow,
    action: ActionRow,
    checked: CheckedCall,
    admission: JudgedAdmission,
  ) => Promise<Consent>
> = defineHook()

/** Runs for a call whose tool cannot be listed without this connection. A listener can make the action wait or end it. */
export const connectionWanted: Hook<
  (
    conversation: LockedConversation,
    turn: TurnRow,
    action: ActionRow,
    connection: WantedConnection,
    config: Config,
  ) => Promise<ActionState | undefined>
> = defineHook()

/** Starts nothing, and records no check: the call is admitted like any other once its tool is known. */
export async function awaitConnection(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  connection: WantedConnection,
  config: Config,
): Promise<ActionState | 'connected'> {
  if (action.endedAt !== null) return 'ended'
  if (action.status === 'waiting') return 'waiting'
  for (const listener of conversation.listenersOf(connectionWanted)) {
    const state = await listener(conversation, turn, action, connection, config)
    if (state) return state
  }
  return 'connected'
}

/** Why the action must not start, as the end of a sentence. Undefined if nothing forbids it. */
async function whyDenied(
  { remembered, row }: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  start: ActionStart,
  digest: string,
): Promise<string | undefined> {
  const lapse = await findLapseOfTurn(remembered, turn, row, start.config)
  if (lapse)
    return lapse === 'agentRemoved'
      ? 'this agent is no longer in the config.'
      : 'whoever asked for this no longer has access.'
  if (action.digest !== null && action.digest !== digest)
    return 'a change of config has changed its arguments.'
  const startedInEarlierAttempt = action.tries > 0 && action.attempt !== turn.attempt
  return startedInEarlierAttempt && start.effect === 'unsafe'
    ? 'the tool is no longer safe to repeat.'
    : undefined
}

/** Starts the action and returns it, or makes it wait, or ends it as denied. Safe to repeat within one attempt. */
export async function admitAction(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  start: ActionStart,
): Promise<ActionState | ActionRow> {
  if (action.endedAt !== null) return 'ended'
  if (action.status === 'waiting') return 'waiting'
  const digest = hashJson([action.tool, start.input])
  const [stop, pause, denial] = await Promise.all([
    findStopAbove(conversation.remembered, turn),
    findPause(conversation.remembered, conversation.row),
    whyDenied(conversation, turn, action, start, digest),
  ])
  if (stop) {
    // Cancelling the turn ends all its open actions.
    await conversation.move(turn, stop)
    return 'ended'
  }
  // This write repeats a first start that committed before the pause. Stopping it now would leave its outcome unknown.
  const isRepeatedStart = action.attempt === turn.attempt && action.tries === 0
  if (pause && !isRepeatedStart) return 'waiting'
  if (denial) {
    await stopAction(conversation, action, 'denied', `Denied: ${denial} The tool did not run.`)
    return 'ended'
  }

  const { shown: input, sensitive, effect, atomic, callbackHash } = start
  const checked: CheckedCall = { input, sensitive, effect, atomic, digest }
  const leak = await whyCouldLeak(conversation, turn, action, start)
  let approver: Principal | null = null
  for (const findConsent of conversation.listenersOf(actionStarting)) {
    const consent = await findConsent(conversation, turn, action, checked, { ...start, leak })
    if (typeof consent === 'string') return consent
    approver ??= consent.approver
  }
  if ((start.ask || leak) && approver === null)
    throw new Error(`${action.tool} needs approval, and no feature asked for it`)

  await markStart(conversation, start.flow)
  if (action.attempt !== turn.attempt)
    conversation.append({
      type: 'action.started',
      turnId: turn.id,
      data: { actionId: action.id, tool: action.tool },
    })
  const callbackHashes = [...new Set([...action.callbackHashes, ...(callbackHash ? [callbackHash] : [])])]
  const started = {
    status: 'running',
    attempt: turn.attempt,
    tries: action.tries + 1,
    callbackHashes,
  } as const
  const patch = { ...checked, approver, ...started }
  await updateAction(conversation.buffered, action, patch)
  return { ...action, ...patch }
}
