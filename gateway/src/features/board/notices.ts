/**
 * Announces a change to a work item. A new status is reported to the conversation that the item came from. If there is
 * none, a blocked item raises an alert for operators. Signals that watch the item fire.
 */
import type { WorkStatus } from '@turnkeep/contracts'
import type { ItemRow } from '@turnkeep/db'
import { closeAlert, pendingSignals, raiseAlert } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import { runHook } from '../../core/database/store.ts'
import type { Hook } from '../../core/hooks.ts'
import { defineHook } from '../../core/hooks.ts'
import type { Actor } from './actor.ts'
import { describeOutputs, shorten } from './briefing.ts'
import { type ItemHistoryEntry, isClosed, type LockedItem } from './locked-item.ts'
import { markOfItem, markOfReading, withMark } from './marks.ts'
import { fireSignal, wakeConversation } from './signals.ts'

/** Runs under the board's lock, so a listener that must lock anything else sends a job. */
export const workItemStatusChanged: Hook<(tx: Transaction, item: ItemRow) => Promise<void>> = defineHook()

const MAX_CHANGES_SHOWN = 10

function describeStuckTasks({ tasks }: LockedItem): string[] {
  return tasks
    .filter(({ status }) => status === 'failed' || status === 'blocked')
    .map(({ key, status, reason }) => `- ${key} (${status}) ${shorten(reason ?? '', 300)}`.trim())
}

function describeStatus(locked: LockedItem): string {
  const { id, title, status, version, criteria, closing } = locked.item
  const name = `The work item ${id}, ${JSON.stringify(title)},`
  if (status === 'blocked' && locked.item.stage === 'blocked') return `[${name} was put on hold.]`
  if (status === 'blocked') return [`[${name} is blocked.]`, ...describeStuckTasks(locked)].join('\n')
  if (closing) return `[${name} was closed as ${status}.]\n${closing.summary ?? ''}`.trim()
  const outputs = describeOutputs(locked.tasks.filter((task) => task.status === 'done'))
  if (status === 'done') return [`[${name} is done.]`, ...outputs].join('\n')
  const verdictRequest = criteria.length > 0 ? ', with a verdict on each of these criteria' : ''
  const head = `[${name} has no open task left. It is at version ${version}, and waits to be closed${verdictRequest}.]`
  return [head, ...criteria.map((text) => `- ${text}`), ...outputs].join('\n')
}

async function notifyOrigin(
  locked: LockedItem,
  previousStatus: WorkStatus,
  actor: Actor | undefined,
): Promise<void> {
  const { tx, item } = locked
  const { id, workspaceId, conversationId, route, maker, status, version } = item
  if (conversationId && route) {
    if (status === 'open' || actor?.from?.conversationId === conversationId) return
    return wakeConversation(
      tx,
      { workspaceId, conversationId, route, maker: withMark(maker, markOfItem(item)) },
      { name: 'work', id: `${id}/${version}` },
      describeStatus(locked),
    )
  }
  const alert = { workspaceId, kind: 'work_blocked', target: id } as const
  if (previousStatus === 'blocked') await closeAlert(tx.db, alert, null)
  else if (status === 'blocked' && !actor)
    await raiseAlert(tx.db, {
      ...alert,
      detail: 'A work item is blocked by a task that failed. Retry or cancel the task.',
    })
}

export async function announceChange(
  locked: LockedItem,
  previousStatus: WorkStatus,
  changes: readonly ItemHistoryEntry[],
  actor: Actor | undefined,
): Promise<void> {
  const { tx, item } = locked
  if (item.status !== previousStatus) await notifyOrigin(locked, previousStatus, actor)
  if (item.status !== previousStatus) await runHook(tx, workItemStatusChanged, tx, item)
  const what = changes
    .slice(0, MAX_CHANGES_SHOWN)
    .map((change) => [change.what, change.task].filter(Boolean).join(' '))
  const cause = `the work item ${item.id} has changed (${what.join(', ')}), and its status is ${item.status}`
  for (const signal of await pendingSignals(tx.db, { workspaceId: item.workspaceId, itemId: item.id })) {
    const isOwnChange = actor?.from?.conversationId === signal.conversationId
    if (isClosed(item) || (signal.status === null ? !isOwnChange : signal.status === item.status))
      await fireSignal(tx, signal, cause, markOfReading(item, signal.conversationId))
  }
}
