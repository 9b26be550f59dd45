/** Adding tasks to an item, and changing them. */

import {
  type Config,
  MAX_TASKS,
  type NewTask,
  quote,
  suggest,
  type TaskChange,
  type WorkflowStep,
} from '@turnkeep/contracts'
import type { Maker } from '@turnkeep/db'
import { insertTasks, type Sql, type TaskPatch, type TaskRow } from '@turnkeep/db'
import { isSameAuthor, mayDirect } from '../../access/permissions.ts'
import { refuse } from '../../access/refusal.ts'
import { findLapse } from '../../access/standing.ts'
import { type Actor, checkAgentsAreCallable, makerOf, resolveAgent } from './actor.ts'
import { checkGraph } from './graph.ts'
import type { Edit, LockedItem } from './locked-item.ts'
import { stopRun } from './runs.ts'

/** An agent is told of each failure of a task, and without this limit could retry the task for ever. */
const MAX_RUNS_BY_AGENTS = 10

export type PlannedTask = NewTask & { step?: WorkflowStep }

export function checkVersion(what: string, current: number, given: number | undefined): void {
  if (given === current) return
  const givenText = given === undefined ? 'none was given' : `not ${given}`
  throw refuse(
    'conflict',
    `${what} is at version ${current}, ${givenText}. Read it again, and then make your change.`,
  )
}

export async function checkNewTasks(
  db: Sql,
  config: Config,
  actor: Actor,
  existing: readonly TaskRow[],
  added: readonly NewTask[],
): Promise<void> {
  if (existing.length + added.length > MAX_TASKS)
    throw refuse('conflict', `An item holds ${MAX_TASKS} tasks. Make another item.`)
  checkGraph([...existing, ...added.map(({ key, dependsOn = [] }) => ({ key, dependsOn }))])
  await checkAgentsAreCallable(
    db,
    config,
    actor,
    added.map(({ agent }) => agent),
  )
}

export const storeTasks: Edit<readonly PlannedTask[]> = async ({ tx, item, tasks, log }, added, actor) => {
  if (added.length === 0) return
  const rows = added.map(({ description = '', dependsOn = [], retries = 0, ...task }, index) => ({
    ...task,
    agent: resolveAgent(actor, task.agent) ?? null,
    description,
    dependsOn: [...new Set(dependsOn)],
    retries,
    itemId: item.id,
    workspaceId: item.workspaceId,
    place: tasks.length + index,
    maker: makerOf(actor),
  }))
  tasks.push(...(await insertTasks(tx.db, rows)))
  for (const { key, title } of added)
    log({ what: 'task.added', task: key, detail: title, actor: actor.authority.principal })
}

export const addTasks: Edit<{ tasks: NewTask[] }> = async (locked, { tasks }, actor) => {
  await checkNewTasks(locked.tx.db, locked.config, actor, locked.tasks, tasks)
  await storeTasks(locked, tasks, actor)
}

const PLAN_FIELDS = ['title', 'description', 'agent', 'dependsOn'] as const

function whyNotChangeable(
  task: TaskRow,
  { status, output, reason }: TaskChange,
  isReplanned: boolean,
  { from }: Actor,
): string | undefined {
  const { key, step } = task
  if (task.status === 'done') return `${key} is done, and stays so. Add another task.`
  if (step && (isReplanned || status === 'done'))
    return `${key} is a workflow’s step. It can only be blocked, retried, failed or cancelled.`
  if (task.status === 'running' && (status === 'done' || status === 'ready' || (isReplanned && !status)))
    return `${key} is running, and its run’s reply will finish it. Block it first to take it over.`
  if (status === 'ready' && from && task.runs >= MAX_RUNS_BY_AGENTS)
    return `${key} has run ${task.runs} times. Only a person may run it again.`
  if (output !== undefined && status !== 'done') return '"output" goes with the status done.'
  if (reason !== undefined && status === undefined) return '"reason" goes with a status.'
  return isReplanned || status ? undefined : 'Give something to change.'
}

function checkDependencies(
  { tasks }: LockedItem,
  task: TaskRow,
  { dependsOn = task.dependsOn, status }: TaskChange,
): void {
  checkGraph([{ key: task.key, dependsOn }, ...tasks.filter((other) => other !== task)])
  const unfinished = tasks.find((other) => dependsOn.includes(other.key) && other.status !== 'done')
  if (status === 'done' && unfinished)
    throw refuse('conflict', `${task.key} needs ${unfinished.key}, which is not done.`)
}

function statusPatch({ status, reason, output }: TaskChange): TaskPatch {
  if (!status) return {}
  return {
    status,
    held: status === 'blocked',
    reason: reason ?? null,
    output: output ?? null,
    failures: 0,
    resting: false,
  }
}

const HOW_TO_TAKE_OVER = 'Give both "title" and "description" to have it run with yours.'

const isRewrite = ({ title, description }: TaskChange): boolean => (title ?? description) !== undefined

/**
 * Changes a task's title, description, agent or dependencies. The task takes on the authority of another actor only if
 * that actor replaces its whole text. Otherwise, words that the actor never read would run with the actor's rights.
 */
async function replan(
  { tx, config, item }: LockedItem,
  task: TaskRow,
  change: TaskChange,
  actor: Actor,
): Promise<TaskPatch> {
  const { title = task.title, description = task.description, dependsOn = task.dependsOn } = change
  const agent = resolveAgent(actor, change.agent === undefined ? task.agent : change.agent)
  const isByAuthor = isSameAuthor(actor.authority, task.maker.authority)
  const replacesWholeText =
    change.title !== undefined && (change.description !== undefined || task.description === '')
  if (isRewrite(change) && !isByAuthor && !replacesWholeText)
    throw refuse('conflict', `${task.key} was written with other rights. ${HOW_TO_TAKE_OVER}`)
  const maker = isByAuthor || replacesWholeText ? makerOf(actor) : task.maker
  const { workspaceId } = task
  if (maker === task.maker && maker.authority.tokenId && agent && agent !== task.agent) {
    if (
      await findLapse(
        tx.db,
        { authority: maker.authority, workspaceId, agent, audience: item.audience },
        config,
      )
    )
      throw refuse(
        'conflict',
        `Whoever wrote ${task.key} has no access to ${quote(agent)}. ${HOW_TO_TAKE_OVER}`,
      )
  }
  await checkAgentsAreCallable(tx.db, config, actor, [agent])
  return { title, description, agent, dependsOn: [...new Set(dependsOn)], maker }
}

export const reviseTask: Edit<TaskChange> = async (locked, change, actor) => {
  const task = locked.tasks.find(({ key }) => key === change.key)
  const keys = locked.tasks.map(({ key }) => key)
  if (!task)
    throw refuse('not_found', `This item has no task ${quote(change.key)}. ${suggest(change.key, keys)}`)
  checkVersion(`The task ${task.key}`, task.version, change.version)
  const changed = PLAN_FIELDS.filter((field) => change[field] !== undefined)
  const refusal = whyNotChangeable(task, change, changed.length > 0, actor)
  if (refusal) throw refuse('conflict', refusal)
  checkDependencies(locked, task, change)
  const plan = changed.length > 0 && (await replan(locked, task, change, actor))
  if (
    !isRewrite(change) &&
    (plan || change.status === 'ready') &&
    !mayDirect(actor.authority, task.maker.authority)
  )
    throw refuse('forbidden', `${task.key} runs with rights that you lack. ${HOW_TO_TAKE_OVER}`)
  const detail = changed.map((field) => `${field} was ${JSON.stringify(task[field])}`).join('; ')
  if (plan || change.status === task.status)
    locked.log({
      what: 'task.updated',
      task: task.key,
      detail: detail || (change.reason ?? ''),
      actor: actor.authority.principal,
    })
  const { maker = task.maker } = plan || {}
  // A retry counts against the root of the turn that asks for it. One by a person or a program is a root of its own.
  const lineage = { ...actor.lineage, timezone: maker.lineage.timezone }
  const rerooted = change.status === 'ready' && { maker: { ...maker, lineage } }
  await stopRun(locked, task, actor)
  await locked.setTask(task, { ...plan, ...rerooted, ...statusPatch(change) }, actor)
}

/**
 * Guards a change to what every task of the item is told, such as the description. It is refused if a task that may
 * still run has rights that the actor lacks.
 */
export function checkMayChangeBriefing({ tasks }: LockedItem, actor: Maker): void {
  const mayRun = ({ agent, status }: TaskRow): boolean =>
    agent !== null && status !== 'done' && status !== 'cancelled'
  const task = tasks.find((each) => mayRun(each) && !mayDirect(actor.authority, each.maker.authority))
  if (task)
    throw refuse(
      'forbidden',
      `${task.key} would be told this, and runs with rights that you lack. Wait until it is done, or cancel it.`,
    )
}
