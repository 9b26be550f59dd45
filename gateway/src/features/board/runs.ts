/**
 * A run is one turn in a child conversation. A task is `live` from the start of a run until its outcome has come,
 * even if it was blocked in between: so it has one run at a time, and an outcome counts only while it is `running`.
 */
import { findAgent, type Mandate, quote } from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import { z } from 'zod'
import { Refusal, refuse } from '../../access/refusal.ts'
import { stillHasAccess } from '../../access/standing.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { cancelTurn } from '../../core/turns/cancel.ts'
import type { TurnEnd } from '../../core/turns/endings.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { openChild } from '../children/opening.ts'
import type { Actor } from './actor.ts'
import { briefFor, clip } from './briefing.ts'
import { boardOf, changeItem, type LockedItem } from './locked.ts'
import { callOf } from './step-call.ts'

/** The whole is in the run's transcript. */
const LONGEST_OUTPUT = 50_000

/** The task that a turn is a run of. */
export function taskOf({ origin }: Mandate): { itemId: string; key: string } | undefined {
  const [itemId, key] = origin?.kind === 'task' ? origin.id.split('/') : []
  return itemId && key ? { itemId, key } : undefined
}

async function openRun(locked: LockedItem, task: TaskRow): Promise<TaskRow['run']> {
  const { tx, config, item } = locked
  const { workspaceId, audience } = item
  // Everyone reads a shared item's outputs, so its runs must not see the work and memory of its maker's service.
  const issuer = item.scope === 'workspace' ? `work:${item.id}` : item.issuer
  const { principal, tokenId, mandate } = task.maker
  const agent = task.agent ?? ''
  if (findAgent(config, agent)?.workspace !== workspaceId)
    throw refuse('unknown_agent', `The agent ${quote(agent)} is no longer in the config.`)
  if (!(await stillHasAccess(tx.db, { workspaceId, principal, tokenId, audience }, agent, config)))
    throw refuse('forbidden', 'Whoever asked for this no longer has access.')

  const call = callOf(locked, task)
  const origin = { kind: 'task', id: `${item.id}/${task.key}/${task.runs + 1}` }
  const child = {
    parent: { workspaceId, audience, issuer, ...(item.conversationId && { id: item.conversationId }) },
    agent,
    title: task.title,
    task: call ? `[A step of the workflow ${item.workflow}: ${task.title}]` : await briefFor(locked, task),
    principal,
    tokenId,
    mandate: { ...mandate, origin, call },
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
  { principal }: Actor,
): Promise<void> {
  if (status !== 'running' || !run) return
  await cancelTurn.send(tx, workspaceId, {
    id: run.turnId,
    conversationId: run.conversationId,
    reason: 'requested',
    by: principal,
  })
}

const Run = z.object({ itemId: z.uuid(), key: z.string(), turnId: z.uuid() })

function changeRun(
  work: (locked: LockedItem, task: TaskRow) => Promise<void>,
  { key, turnId }: z.infer<typeof Run>,
): (locked: LockedItem) => Promise<void> {
  return async (locked) => {
    const task = locked.tasks.find((each) => each.key === key && each.run?.turnId === turnId)
    if (task) await work(locked, task)
  }
}

export const retryTask: Job<z.infer<typeof Run>> = defineJob(
  'task.retry',
  Run,
  (tx, workspaceId, run, config) => {
    const wake = changeRun(
      ({ setTask }, task) => setTask(task, { resting: false, version: task.version }),
      run,
    )
    return changeItem(tx, config, { id: run.itemId, workspaceId }, undefined, wake)
  },
)

const Outcome = Run.extend({ isDone: z.boolean(), mayRetry: z.boolean(), text: z.string() })
type Outcome = z.infer<typeof Outcome>

async function takeOutcome(
  { tx, config, setTask }: LockedItem,
  task: TaskRow,
  outcome: Outcome,
): Promise<void> {
  const { isDone, mayRetry, text, ...run } = outcome
  const { workspaceId, failures } = task
  if (task.status !== 'running') return setTask(task, { live: false, version: task.version })
  if (isDone) return setTask(task, { live: false, status: 'done', output: text })
  const failed = { live: false, failures: failures + 1, reason: clip(text, 2000) }
  if (!mayRetry || failures >= task.retries) return setTask(task, { ...failed, status: 'failed' })
  await setTask(task, { ...failed, status: 'ready', resting: true })
  await retryTask.send(tx, workspaceId, run, boardOf(config, workspaceId).retryDelay * 2 ** failures)
}

export const finishRun: Job<Outcome> = defineJob(
  'task.outcome',
  Outcome,
  (tx, workspaceId, outcome, config) => {
    const take = changeRun((locked, task) => takeOutcome(locked, task, outcome), outcome)
    return changeItem(tx, config, { id: outcome.itemId, workspaceId }, undefined, take)
  },
)

export async function tellBoard(
  conversation: LockedConversation,
  { turn, status, text }: TurnEnd,
): Promise<void> {
  const task = taskOf(turn.mandate)
  if (!task) return
  // A call that was denied, or that may have taken effect, is never made again unasked.
  const mayRetry = turn.mandate.call ? turn.error?.code === 'call_failed' : status !== 'cancelled'
  const outcome = {
    ...task,
    turnId: turn.id,
    isDone: status === 'completed',
    mayRetry,
    text: clip(text, LONGEST_OUTPUT),
  }
  await finishRun.send(conversation, turn.workspaceId, outcome)
}
