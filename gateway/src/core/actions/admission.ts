/** The last gate before a tool runs. Its start is committed here, so that no effect goes unrecorded. */

import type { Config } from '@turnkeep/contracts'
import { type ActionRow, hashJson, isAnyCancelled, type TurnRow, updateAction } from '@turnkeep/db'
import type { ActionState, Admission } from '@turnkeep/runtime'
import { stillHasAccess } from '../../access/standing.ts'
import { isPaused } from '../../features/agents/pausing.ts'
import { findConsent, requestApproval } from '../../features/approvals/asking.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { stopAction } from './ending.ts'

export interface Start extends Admission {
  config: Config
  atomic: boolean
  callbackHash: string | undefined
}

async function findBar(
  { db, row }: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  start: Start,
  hash: string,
): Promise<string | undefined> {
  const { workspaceId } = turn
  if (!(await stillHasAccess(db, { ...turn, audience: row.audience }, row.agent, start.config)))
    return 'whoever asked for this no longer has access.'
  // The job that cancels a child takes a moment, in which no tool may start.
  const above = turn.mandate.ancestors?.map(({ turnId }) => turnId)
  if (above && (await isAnyCancelled(db, workspaceId, above)))
    return 'the work that this is for was cancelled.'
  if (action.digest !== null && action.digest !== hash) return 'a change of config has changed its arguments.'
  const startedBefore = action.tries > 0 && action.attempt !== turn.attempt
  return startedBefore && start.effect === 'unsafe' ? 'the tool is no longer safe to repeat.' : undefined
}

/** Starts the action, has it wait for an approval or out a pause, or ends it. Safe to repeat within one attempt. */
export async function admitAction(
  conversation: LockedConversation,
  turn: TurnRow,
  stored: ActionRow,
  start: Start,
): Promise<ActionState | ActionRow> {
  if (stored.endedAt !== null) return 'ended'
  if (stored.status === 'waiting') return 'waiting'
  const hash = hashJson([stored.tool, start.input])
  const [paused, bar] = await Promise.all([
    isPaused(conversation),
    findBar(conversation, turn, stored, start, hash),
  ])
  // A repeat of a first start that committed before the pause. Holding it back would leave its outcome unknown.
  const hasStarted = stored.attempt === turn.attempt && stored.tries === 0
  if (paused && !hasStarted) return 'waiting'
  if (bar) {
    await stopAction(conversation, stored, 'denied', `Denied: ${bar} The tool did not run.`)
    return 'ended'
  }

  const { shown: input, sensitive, effect, atomic, callbackHash } = start
  const checked = { input, sensitive, effect, atomic, digest: hash }
  const consent = await findConsent(conversation, turn, { ...stored, ...checked }, start)
  if ('terms' in consent) {
    await requestApproval(conversation, turn, await updateAction(conversation.db, stored, checked), consent)
    return 'waiting'
  }

  if (stored.attempt !== turn.attempt) {
    conversation.append({
      type: 'action.started',
      turnId: turn.id,
      data: { actionId: stored.id, tool: stored.tool },
    })
  }
  const callbackHashes = [...new Set([...stored.callbackHashes, ...(callbackHash ? [callbackHash] : [])])]
  const started = {
    status: 'running',
    attempt: turn.attempt,
    tries: stored.tries + 1,
    callbackHashes,
  } as const
  return updateAction(conversation.db, stored, { ...checked, ...consent, ...started })
}
