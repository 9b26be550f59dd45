/**
 * A schedule and its runs change only under the lock on the schedule's row. A transaction that also locks an existing
 * conversation locks the conversation first.
 */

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
  /** The conversation that the schedule's runs share, if there is one. It is locked whenever a run may start. */
  sharedConversation?: ConversationRow | undefined
}

/** Locks the shared conversation and the schedule. Undefined if either is gone or, with `skipLocked`, is locked. */
export async function lockToRun(
  tx: Transaction,
  { id, workspaceId, conversationId }: ScheduleRef,
  options?: { skipLocked: boolean },
): Promise<LockedSchedule | undefined> {
  const sharedConversation =
    conversationId === null
      ? undefined
      : await lockConversation(tx.db, { id: conversationId, workspaceId }, options)
  if (conversationId !== null && !sharedConversation) return undefined
  const row = await lockSchedule(tx.db, { id, workspaceId }, options)
  return row && { ...tx, row, sharedConversation }
}

export async function patchSchedule(schedule: LockedSchedule, patch: SchedulePatch): Promise<void> {
  schedule.row = await updateSchedule(schedule.db, schedule.row, patch)
}

type DueState = Pick<ScheduleRow, 'status' | 'reason' | 'nextAt'>

export function dueAt(nextAt: Date | null): DueState {
  return nextAt
    ? { status: 'active', reason: null, nextAt }
    : { status: 'ended', reason: 'Its time has passed.', nextAt }
}

export function dueAfter(timing: Timing, now: Date): DueState {
  return dueAt(nextTimes(timing, now, 1)[0] ?? null)
}

/** Pauses or ends the schedule and cancels its queued runs. A run that has already started goes on. */
export async function stopSchedule(
  schedule: LockedSchedule,
  status: 'paused' | 'ended',
  reason: string,
): Promise<void> {
  await patchSchedule(schedule, { status, reason, nextAt: null })
  for (const run of await openScheduleRuns(schedule.db, schedule.row)) {
    if (run.status === 'queued')
      await updateScheduleRun(schedule.db, run, { status: 'cancelled', detail: reason })
  }
}

type AlertKind = 'schedule_failed' | 'schedule_stopped'

/** The alert names only a schedule from the config, because alerts must not contain users' text. */
export function raiseScheduleAlert(
  { db, row }: LockedSchedule,
  kind: AlertKind,
  predicate: string,
): Promise<void> {
  const { id, workspaceId, source, name, agent } = row
  const subject =
    source === 'heartbeat'
      ? `The heartbeat of ${agent}`
      : source === 'config'
        ? `The schedule ${name}`
        : `A schedule of ${agent}`
  return raiseAlert(db, { workspaceId, kind, target: id, detail: `${subject} ${predicate}` })
}

export async function clearAlerts(
  { db, row }: LockedSchedule,
  by: Principal | null,
  kinds: AlertKind[] = ['schedule_failed', 'schedule_stopped'],
): Promise<void> {
  for (const kind of kinds) await closeAlert(db, { workspaceId: row.workspaceId, kind, target: row.id }, by)
}

export async function countFailure(schedule: LockedSchedule): Promise<void> {
  await patchSchedule(schedule, { failures: schedule.row.failures + 1 })
  await raiseScheduleAlert(schedule, 'schedule_failed', 'had a run that failed. Its history says why.')
  const { failures, maxFailures, status } = schedule.row
  if (failures < maxFailures || status !== 'active') return
  await stopSchedule(schedule, 'paused', `Failed runs in a row: ${failures}.`)
  await raiseScheduleAlert(
    schedule,
    'schedule_stopped',
    'keeps failing and is paused. Mend the cause, then resume it.',
  )
}
