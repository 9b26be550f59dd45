/** What the end of a scheduled turn or work item does to its run and its schedule. */
import { WorkStatus } from '@turnkeep/contracts'
import {
  findRunOfItem,
  lockSchedule,
  openScheduleRuns,
  type Ref,
  type ScheduleRow,
  type ScheduleRunPatch,
  type ScheduleRunRow,
  updateScheduleRun,
} from '@turnkeep/db'
import { z } from 'zod'
import type { Transaction } from '../../core/database/store.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'
import { workItemStatusChanged } from '../board/notices.ts'
import { endBeat } from './heartbeat.ts'
import { clearAlerts, countFailure, lockToRun, patchSchedule } from './locked.ts'
import { startQueued } from './runs.ts'

const ScheduleKey = z.object({ id: z.uuid(), conversationId: z.uuid().nullable() })

export const startNextRun: Job<z.infer<typeof ScheduleKey>> = defineJob(
  'schedule-run',
  ScheduleKey,
  async (tx, workspaceId, key, config) => {
    const schedule = await lockToRun(tx, { ...key, workspaceId })
    if (schedule) await startQueued(schedule, config)
  },
)

/**
 * Records the outcome of the open run that `matches`. Returns its schedule, unless that is deleted or the run has
 * ended.
 */
async function endRun(
  tx: Transaction,
  ref: Ref,
  matches: (run: ScheduleRunRow) => boolean,
  outcome: ScheduleRunPatch,
): Promise<ScheduleRow | undefined> {
  const row = await lockSchedule(tx.db, ref)
  const open = row ? await openScheduleRuns(tx.db, row) : []
  const run = open.find(matches)
  if (!row || !run) return undefined
  const schedule = { ...tx, row }
  await updateScheduleRun(tx.db, run, outcome)
  if (outcome.status === 'failed') await countFailure(schedule)
  if (outcome.status === 'completed' && row.failures > 0) {
    await patchSchedule(schedule, { failures: 0 })
    await clearAlerts(schedule, null, ['schedule_failed'])
  }
  if (open.some((each) => each.status === 'queued'))
    await startNextRun.send(tx, row.workspaceId, { id: row.id, conversationId: row.conversationId })
  return row
}

export const endScheduleRun: HookRegistration = turnEnded.on(
  async (conversation, { id, workspaceId, origin }, end) => {
    if (!end || (origin.kind !== 'schedule' && origin.kind !== 'heartbeat')) return
    const status = end.status === 'timeout' ? 'failed' : end.status
    const outcome = { status, detail: status === 'completed' ? null : end.text }
    const row = await endRun(
      conversation,
      { id: origin.scheduleId, workspaceId },
      (run) => run.turnId === id,
      outcome,
    )
    if (row?.source === 'heartbeat') await endBeat(conversation, row, end)
  },
)

const ItemEnd = z.object({ id: z.uuid(), status: WorkStatus.exclude(['open']) })

const RUN_STATUS = {
  done: 'completed',
  review: 'completed',
  blocked: 'failed',
  failed: 'failed',
  cancelled: 'cancelled',
} as const

/**
 * This is a job because of the lock order: a schedule is locked before the board, and here the board is locked first.
 */
export const endWorkflowRun: Job<z.infer<typeof ItemEnd>> = defineJob(
  'schedule-item',
  ItemEnd,
  async (tx, workspaceId, { id, status }) => {
    const run = await findRunOfItem(tx.db, { id, workspaceId })
    const outcome = { status: RUN_STATUS[status], detail: `Its work item’s status became ${status}.` }
    if (run) await endRun(tx, { id: run.scheduleId, workspaceId }, (each) => each.id === run.id, outcome)
  },
)

export const reportWorkflowOutcome: HookRegistration = workItemStatusChanged.on(
  async (tx, { id, workspaceId, status, maker }) => {
    if (status !== 'open' && maker.authority.policySurface === 'schedule')
      await endWorkflowRun.send(tx, workspaceId, { id, status })
  },
)
