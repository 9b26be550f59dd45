/**
 * Starts and stops the runs of tasks. A run is one turn in a child conversation.
 *
 * A task's stored flag `live` is true from the start of a run until the run's outcome has arrived, even if the task was
 * blocked in between. So a task has one run at a time. The outcome is applied only if the task is still `running`.
 */
import { quote } from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import { Refusal, refuse } from '../../access/refusal.ts'
import { findLapse } from '../../access/standing.ts'
import { takeTurnFromRoot } from '../../core/intake/allowance.ts'
import { stopTurn } from '../../core/turns/stops.ts'
import type { Child } from '../children/open-child.ts'
import { openChild } from '../children/open-child.ts'
import type { Actor } from './actor.ts'
import { briefingFor } from './briefing.ts'
import { boardConfigOf, type LockedItem } from './locked-item.ts'
import { markOfItem } from './marks.ts'
import { toolCallOf } from './step-template.ts'

async function openRun(locked: LockedItem, task: TaskRow): Promise<TaskRow['run']> {
  const { tx, config, item } = locked
  const { workspaceId, audience } = item
  // Everyone can read a shared item's outputs. So its runs get a scope of their own, and cannot see the work and
  // memories of the service that made the item.
  const issuer = item.scope === 'workspace' ? `work:${item.id}` : item.issuer
  const { authority, lineage } = task.maker
  const agent = task.agent ?? ''
  const lapse = await findLapse(tx.db, { authority, workspaceId, agent, audience }, config)
  if (lapse === 'agentRemoved')
    throw refuse('unknown_agent', `The agent ${quote(agent)} is no longer in the config.`)
  if (lapse) throw refuse('forbidden', 'Whoever asked for this no longer has access.')

  // The config lays out a workflow's steps, so however many there are, they do not use up their root's turns.
  const overLimit = task.step ? undefined : await takeTurnFromRoot(tx, workspaceId, lineage, config)
  if (overLimit) throw refuse('conflict', `It did not start, because ${overLimit}.`)

  const call = toolCallOf(locked, task)
  const run = task.runs + 1
  const child: Child = {
    parent: { workspaceId, audience, issuer, ...(item.conversationId && { id: item.conversationId }) },
    agent,
    title: task.title,
    task: call ? `[A step of the workflow ${item.workflow}: ${task.title}]` : await briefingFor(locked, task),
    source: { name: 'task', id: `${item.id}/${task.key}/${run}` },
    origin: { kind: 'task', itemId: item.id, key: task.key, run },
    authority,
    lineage: { ...lineage, mark: markOfItem(item) },
    givenCall: call,
    timeoutMs:
      task.step?.timeout ?? boardConfigOf(config, workspaceId).taskTimeout + (call?.ask?.expires ?? 0),
  }
  const { conversationId, turnId } = await openChild(tx, child, config)
  return { conversationId, turnId }
}

/** A task that cannot start is marked as failed, so that it does not keep other tasks from starting. */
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
  await stopTurn(tx, workspaceId, {
    id: run.turnId,
    conversationId: run.conversationId,
    reason: 'requested',
    by: principal,
  })
}
