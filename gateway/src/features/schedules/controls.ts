/** What an operator, or the agent that made it, can do to a schedule. Each is audited. */
import type { Config, Principal } from '@turnkeep/contracts'
import {
  databaseTime,
  deleteSchedule,
  insertAudit,
  type ScheduleRow,
  type ScheduleRunRow,
} from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'
import { change, clearAlerts, dueAfter, dueAt, type LockedSchedule, stop } from './locked.ts'
import { addRun } from './runs.ts'

export function auditSchedule(
  { buffered, row }: LockedSchedule,
  actor: Principal,
  deed: string,
): Promise<void> {
  const { workspaceId, id: target, agent } = row
  return insertAudit(buffered, { workspaceId, actor, what: `schedule.${deed}`, target, detail: { agent } })
}

export function refuseEnded({ status, reason }: ScheduleRow): void {
  if (status === 'ended') throw refuse('conflict', `This schedule has ended. ${reason} Make a new one.`)
}

export async function pause(schedule: LockedSchedule, by: Principal): Promise<void> {
  refuseEnded(schedule.row)
  if (schedule.row.status === 'paused') return
  await stop(schedule, 'paused', 'It was paused on request.')
  await auditSchedule(schedule, by, 'paused')
}

/** What fell due meanwhile is not missed, except that a one-off time stays due. */
export async function resume(schedule: LockedSchedule, by: Principal): Promise<void> {
  refuseEnded(schedule.row)
  const { status, timing } = schedule.row
  if (status === 'active') return
  const state =
    'at' in timing ? dueAt(new Date(timing.at)) : dueAfter(timing, await databaseTime(schedule.db))
  await change(schedule, { ...state, failures: 0 })
  await clearAlerts(schedule, by)
  await auditSchedule(schedule, by, 'resumed')
}

export async function runNow(
  schedule: LockedSchedule,
  by: Principal,
  config: Config,
): Promise<ScheduleRunRow> {
  refuseEnded(schedule.row)
  await auditSchedule(schedule, by, 'run')
  return addRun(schedule, { dueAt: await databaseTime(schedule.db), manual: true }, config)
}

export async function remove(schedule: LockedSchedule, by: Principal): Promise<void> {
  const { source, status } = schedule.row
  if ((source === 'config' || source === 'heartbeat') && status !== 'ended')
    throw refuse('conflict', 'This schedule comes from the config. Take it out there, or pause it.')
  await clearAlerts(schedule, by)
  await auditSchedule(schedule, by, 'removed')
  await deleteSchedule(schedule.db, schedule.row)
}
