/** What the end of a task's run does to the task. It arrives as a job, since the run ends under its conversation's lock. */
import type { TaskRow } from '@turnkeep/db'
import { z } from 'zod'
import type { HookRegistration } from '../../core/hooks.ts'
import type { Job } from '../../core/jobs/job.ts'
import { defineJob } from '../../core/jobs/job.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'
import { clip } from './briefing.ts'
import { changeItem } from './change-item.ts'
import type { LockedItem } from './locked.ts'
import { boardOf } from './locked.ts'

/** The whole is in the run's transcript. */
const LONGEST_OUTPUT = 50_000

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

export const reportRunOutcome: HookRegistration = turnEnded.on(async (conversation, turn, end) => {
  const { origin, givenCall, error } = turn
  if (origin.kind !== 'task' || !end) return
  // A call that was denied, or that may have taken effect, is never made again unasked.
  const mayRetry = givenCall ? error?.code === 'call_failed' : end.status !== 'cancelled'
  await finishRun.send(conversation, turn.workspaceId, {
    itemId: origin.itemId,
    key: origin.key,
    turnId: turn.id,
    isDone: end.status === 'completed',
    mayRetry,
    text: clip(end.text, LONGEST_OUTPUT),
  })
})
