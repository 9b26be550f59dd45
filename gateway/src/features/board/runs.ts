/**
 * A run is one turn in a child conversation. A task is `live` from the start of a run until its outcome has come,
 * even if it was blocked in between: so it has one run at a time, and an outcome counts only while it is `running`.
 */
import { quote } from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import { Refusal, refuse } from '../../access/refusal.ts'
import { findLapse } from '../../access/standing.ts'
import { cancelTurn } from '../../core/turns/cancel.ts'
import type { Child } from '../children/opening.ts'
import { openChild } from '../children/opening.ts'
import type { Actor } from './actor.ts'
import { briefFor } from './briefing.ts'
import { boardOf, type LockedItem } from './locked.ts'
import { callOf } from './step-template.ts'

async function openRun(locked: LockedItem, task: TaskRow): Promise<TaskRow['run']> {
  const { tx, config, item } = locked
  const { workspaceId, audience } = item
  // Everyone reads a shared item's outputs, so its runs must not see the work and memory of its maker's service.
  const issuer = item.scope === 'workspace' ? `work:${item.id}` : item.issuer
  const { authority, lineage } = task.maker
  const agent = task.agent ?? ''
  const lapse = await findLapse(tx.db, { authority, workspaceId, agent, audience }, config)
  if (lapse === 'agentRemoved')
    throw refuse('unknown_agent', `The agent ${quote(agent)} is no longer in the config.`)
  if (lapse) throw refuse('forbidden', 'Whoever asked for this no longer has access.')

  const call = callOf(locked, task)
  const run = task.runs + 1
  const child: Child = {
    parent: { workspaceId, audience, issuer, ...(item.conversationId && { id: item.conversationId }) },
    agent,
    title: task.title,
    task: call ? `[A step of the workflow ${item.workflow}: ${task.title}]` : await briefFor(locked, task),
    source: { name: 'task', id: `${item.id}/${task.key}/${run}` },
    origin: { kind: 'task', itemId: item.id, key: task.key, run },
    authority,
    lineage,
    givenCall: call,
    timeoutMs: task.step?.timeout ?? boardOf(config, workspaceId).taskTimeout + (call?.ask?.expires ?? 0),
  }
  const { conversationId, turnId } = await openChild(tx, child, config)
  return { conversationId, turnId }
}

/** A task that cannot start fails, and holds up nothing else. */
export async function startRun(locked: LockedItem, key: string): Promise<void> {
  const task = locked.tasks.find((each) => each.key === key)
  if (!task) throw new Error(`The item has no task ${key}`)
  try {
    const run = await openRun(locked, task)
    await locked.setTask(task, { status: 'running', reason: null, run, runs: task.runs + 1, live: true })
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    await locked.setTask(task, { status: 'failed', reason: error.detail })
  }
}

export async function stopRun(
  { tx }: LockedItem,
  { status, run, workspaceId }: TaskRow,
  { authority: { principal } }: Actor,
): Promise<void> {
  if (status !== 'running' || !run) return
  await cancelTurn.send(tx, workspaceId, {
    id: run.turnId,
    conversationId: run.conversationId,
    reason: 'requested',
    by: principal,
  })
}
