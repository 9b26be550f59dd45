/**
 * Applies the outcome of a run to its task: done, failed, or to be retried after a delay. The outcome arrives as a job,
 * because a run ends under the lock on its own conversation and not under the board's.
 */
import { Mark, markToPassOn } from '@turnkeep/contracts'
import { deriveMark, type TaskRow } from '@turnkeep/db'
import { z } from 'zod'
import type { HookRegistration } from '../../core/hooks.ts'
import type { Job } from '../../core/jobs/job.ts'
import { defineJob } from '../../core/jobs/job.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'
import { shorten } from './briefing.ts'
import { changeItem } from './change-item.ts'
import type { LockedItem } from './locked-item.ts'
import { boardConfigOf } from './locked-item.ts'
import { markItem } from './marks.ts'

/** The full output stays in the run's transcript. */
const MAX_OUTPUT_CHARACTERS = 50_000

const Run = z.object({ itemId: z.uuid(), key: z.string(), turnId: z.uuid() })

/** Applies `work` to the task only if this run is still the task's latest. */
function changeTaskOfRun(
  work: (locked: LockedItem, task: TaskRow) => Promise<void>,
  { key, turnId }: z.infer<typeof Run>,
): (locked: LockedItem) => Promise<void> {
  return async (locked) => {
    const task = locked.tasks.find((each) => each.key === key && each.run?.turnId === turnId)
    if (task) await work(locked, task)
  }
}

/**
 * Ends the delay before a retry. The stored flag `resting` is true during that delay, and keeps a ready task from
 * starting.
 */
export const retryTask: Job<z.infer<typeof Run>> = defineJob(
  'task.retry',
  Run,
  (tx, workspaceId, run, config) => {
    const endDelay = changeTaskOfRun(
      ({ setTask }, task) => setTask(task, { resting: false, version: task.version }),
      run,
    )
    return changeItem(tx, config, { id: run.itemId, workspaceId }, undefined, endDelay)
  },
)

const Outcome = Run.extend({
  isDone: z.boolean(),
  mayRetry: z.boolean(),
  text: z.string(),
  /** The run's. It is missing if 0.1.0 ran it. */
  mark: Mark.optional(),
})

type Outcome = z.infer<typeof Outcome>

async function applyOutcome(locked: LockedItem, task: TaskRow, outcome: Outcome): Promise<void> {
  const { tx, config, setTask } = locked
  const { isDone, mayRetry, text, mark, ...run } = outcome
  const { workspaceId, failures } = task
  if (task.status !== 'running') return setTask(task, { live: false, version: task.version })
  const derived = !mark && task.run && (await deriveMark(tx.db, { id: task.run.conversationId, workspaceId }))
  markItem(locked, derived || mark)
  if (isDone) return setTask(task, { live: false, status: 'done', output: text })
  const failed = { live: false, failures: failures + 1, reason: shorten(text, 2000) }
  if (!mayRetry || failures >= task.retries) return setTask(task, { ...failed, status: 'failed' })
  await setTask(task, { ...failed, status: 'ready', resting: true })
  await retryTask.send(tx, workspaceId, run, boardConfigOf(config, workspaceId).retryDelay * 2 ** failures)
}

export const finishRun: Job<Outcome> = defineJob(
  'task.outcome',
  Outcome,
  (tx, workspaceId, outcome, config) => {
    const apply = changeTaskOfRun((locked, task) => applyOutcome(locked, task, outcome), outcome)
    return changeItem(tx, config, { id: outcome.itemId, workspaceId }, undefined, apply)
  },
)

export const reportRunOutcome: HookRegistration = turnEnded.on(async (conversation, turn, end) => {
  const { origin, givenCall, error } = turn
  if (origin.kind !== 'task' || !end) return
  // A tool step is retried only after a definite failure: never if it was denied, or if it may have taken effect.
  const mayRetry = givenCall ? error?.code === 'call_failed' : end.status !== 'cancelled'
  await finishRun.send(conversation, turn.workspaceId, {
    itemId: origin.itemId,
    key: origin.key,
    turnId: turn.id,
    isDone: end.status === 'completed',
    mayRetry,
    text: shorten(end.text, MAX_OUTPUT_CHARACTERS),
    mark: conversation.row.mark ? markToPassOn(conversation.row.mark) : undefined,
  })
})
