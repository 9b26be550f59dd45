/** Checks the dependencies between an item's tasks, and derives the statuses of the tasks and the item from them. */
import { findCycle, quote, suggest, type TaskStatus, type WorkStatus } from '@turnkeep/contracts'
import type { ItemRow, TaskRow } from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'

type GraphNode = Pick<TaskRow, 'key' | 'dependsOn'>
type TaskState = Pick<TaskRow, 'status' | 'reason'>

/** The statuses of a dependency that block a task, each with its wording for the reason. */
const BLOCKING_STATUSES: Partial<Record<TaskStatus, string>> = {
  failed: 'failed',
  cancelled: 'was cancelled',
  blocked: 'is blocked',
}

export const isOpen = ({ status }: Pick<TaskRow, 'status'>): boolean =>
  !['done', 'failed', 'cancelled'].includes(status)

export function checkGraph(tasks: readonly GraphNode[]): void {
  const keys = tasks.map(({ key }) => key)
  for (const [index, { key, dependsOn }] of tasks.entries()) {
    if (keys.indexOf(key) < index)
      throw refuse('conflict', `Two tasks would have the key ${quote(key)}. Give each its own.`)
    const missing = dependsOn.find((other) => !keys.includes(other))
    if (missing !== undefined)
      throw refuse(
        'invalid_request',
        `${key} depends on ${quote(missing)}, which is no task of this item. ${suggest(missing, keys)}`,
      )
  }
  const cycle = findCycle(new Map(tasks.map(({ key, dependsOn }) => [key, dependsOn])))
  if (cycle)
    throw refuse(
      'invalid_request',
      `These tasks would wait for each other: ${cycle.join(' → ')}. Drop one dependency.`,
    )
}

/**
 * Derives each task's status from those of its dependencies. A task keeps its status if it is running, has ended or is
 * `held` (blocked by hand).
 */
export function deriveTaskStates(
  tasks: readonly (GraphNode & TaskState & Pick<TaskRow, 'held'>)[],
): Map<string, TaskState> {
  const byKey = new Map(tasks.map((task) => [task.key, task]))
  const states = new Map<string, TaskState>()

  function derive(task: (typeof tasks)[number]): TaskState {
    if (task.held || task.status === 'running' || !isOpen(task)) return task
    const dependencies = task.dependsOn
      .flatMap((key) => byKey.get(key) ?? [])
      .map((other) => ({ key: other.key, ...visit(other) }))
    const blocker = dependencies.find(({ status }) => BLOCKING_STATUSES[status])
    if (blocker)
      return {
        status: 'blocked',
        reason: `It needs ${blocker.key}, which ${BLOCKING_STATUSES[blocker.status]}.`,
      }
    const status = dependencies.every((other) => other.status === 'done') ? 'ready' : 'waiting'
    return { status, reason: status === task.status ? task.reason : null }
  }

  function visit(task: (typeof tasks)[number]): TaskState {
    const { status, reason } = states.get(task.key) ?? derive(task)
    states.set(task.key, { status, reason })
    return { status, reason }
  }

  for (const task of tasks) visit(task)
  return states
}

/**
 * `stage` is the status that the item was last moved to by hand. It applies if it is `blocked`, or if there are no
 * tasks.
 */
export function statusOfItem(tasks: readonly Pick<TaskRow, 'status'>[], stage: ItemRow['stage']): WorkStatus {
  if (stage === 'blocked' || tasks.length === 0) return stage
  if (tasks.some(({ status }) => status === 'failed' || status === 'blocked')) return 'blocked'
  return tasks.some(isOpen) ? 'open' : 'review'
}
