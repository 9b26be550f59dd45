/** What follows from the dependencies between an item's tasks. */
import { findCycle, quote, suggest, type TaskStatus, type WorkStatus } from '@turnkeep/contracts'
import type { ItemRow, TaskRow } from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'

type Node = Pick<TaskRow, 'key' | 'dependsOn'>
type TaskState = Pick<TaskRow, 'status' | 'reason'>

const OBSTACLES: Partial<Record<TaskStatus, string>> = {
  failed: 'failed',
  cancelled: 'was cancelled',
  blocked: 'is blocked',
}

export const isOpen = ({ status }: Pick<TaskRow, 'status'>): boolean =>
  !['done', 'failed', 'cancelled'].includes(status)

export function checkGraph(tasks: readonly Node[]): void {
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

/** Where each task stands, given those that are running, have ended or are held. */
export function standings(
  tasks: readonly (Node & TaskState & Pick<TaskRow, 'held'>)[],
): Map<string, TaskState> {
  const byKey = new Map(tasks.map((task) => [task.key, task]))
  const known = new Map<string, TaskState>()

  function derive(task: (typeof tasks)[number]): TaskState {
    if (task.held || task.status === 'running' || !isOpen(task)) return task
    const before = task.dependsOn
      .flatMap((key) => byKey.get(key) ?? [])
      .map((other) => ({ key: other.key, ...visit(other) }))
    const obstacle = before.find(({ status }) => OBSTACLES[status])
    if (obstacle)
      return { status: 'blocked', reason: `It needs ${obstacle.key}, which ${OBSTACLES[obstacle.status]}.` }
    const status = before.every((other) => other.status === 'done') ? 'ready' : 'waiting'
    return { status, reason: status === task.status ? task.reason : null }
  }

  function visit(task: (typeof tasks)[number]): TaskState {
    const { status, reason } = known.get(task.key) ?? derive(task)
    known.set(task.key, { status, reason })
    return { status, reason }
  }

  for (const task of tasks) visit(task)
  return known
}

export function statusOfItem(tasks: readonly Pick<TaskRow, 'status'>[], stage: ItemRow['stage']): WorkStatus {
  if (stage === 'blocked' || tasks.length === 0) return stage
  if (tasks.some(({ status }) => status === 'failed' || status === 'blocked')) return 'blocked'
  return tasks.some(isOpen) ? 'open' : 'review'
}
