/** A schedule and its runs change under the lock on its row, which comes after that on any existing conversation. */

import { nextTimes, type Principal, type Timing } from '@turnkeep/contracts'
import {
  type ConversationRow,
  closeAlert,
  lockConversation,
  lockSchedule,
  openScheduleRuns,
  raiseAlert,
  type SchedulePatch,
  type ScheduleRef,
  type ScheduleRow,
  updateSchedule,
  updateScheduleRun,
} from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'

export interface LockedSchedule extends Transaction {
  row: ScheduleRow
  /** The conversation that its runs share, if there is one. Locked whenever a run may start. */
  home?: ConversationRow | undefined
}

/** Undefined if it is gone, or if `skipLocked` found it or its conversation busy. */
export async function lockToRun(
  tx: Transaction,
  { id, workspaceId, conversationId }: ScheduleRef,
  options?: { skipLocked: boolean },
): Promise<LockedSchedule | undefined> {
  const home =
    conversationId === null
      ? undefined
      : await lockConversation(tx.db, { id: conversationId, workspaceId }, options)
  if (conversationId !== null && !home) return undefined
  const row = await lockSchedule(tx.db, { id, workspaceId }, options)
  return row && { ...tx, row, home }
}

export async function change(schedule: LockedSchedule, patch: SchedulePatch): Promise<void> {
  schedule.row = await updateSchedule(schedule.db, schedule.row, patch)
}

type State = Pick<ScheduleRow, 'status' | 'reason' | 'nextAt'>

export function dueAt(nextAt: Date | null): State {
  return nextAt
    ? { status: 'active', reason: null, nextAt }
    : { status: 'ended', reason: 'Its time has passed.', nextAt }
}

export function dueAfter(timing: Timing, now: Date): State {
  return dueAt(nextTimes(timing, now, 1)[0] ?? null)
}

/** A run that has begun goes on. */
export async function stop(
  schedule: LockedSchedule,
  status: 'paused' | 'ended',
  reason: string,
): Promise<void> {
  await change(schedule, { status, reason, nextAt: null })
  for (const run of await openScheduleRuns(schedule.db, schedule.row)) {
    if (run.status === 'queued')
      await updateScheduleRun(schedule.db, run, { status: 'cancelled', detail: reason })
  }
}

type AlertKind = 'schedule_failed' | 'schedule_stopped'

/** Only a name from the config is shown, as an alert holds nobody's text. */
export function alert({ db, row }: LockedSchedule, kind: AlertKind, what: string): Promise<void> {
  const { id, workspaceId, source, name, agent } = row
  const subject =
    source === 'heartbeat'
      ? `The heartbeat of ${agent}`
      : source === 'config'
        ? `The schedule ${name}`
        : `A schedule of ${agent}`
  return raiseAlert(db, { workspaceId, kind, target: id, detail: `${subject} ${what}` })
}

export async function clearAlerts(
  { db, row }: LockedSchedule,
  by: Principal | null,
  kinds: AlertKind[] = ['schedule_failed', 'schedule_stopped'],
): Promise<void> {
  for (const kind of kinds) await closeAlert(db, { workspaceId: row.workspaceId, kind, target: row.id }, by)
}

export async function countFailure(schedule: LockedSchedule): Promise<void> {
  await change(schedule, { failures: schedule.row.failures + 1 })
  await alert(schedule, 'schedule_failed', 'had a run that failed. Its history says why.')
  const { failures, maxFailures, status } = schedule.row
  if (failures < maxFailures || status !== 'active') return
  await stop(schedule, 'paused', `Failed runs in a row: ${failures}.`)
  await alert(schedule, 'schedule_stopped', 'keeps failing and is paused. Mend the cause, then resume it.')
}
