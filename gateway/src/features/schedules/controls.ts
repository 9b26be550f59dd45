/** Pausing, resuming, running and removing a schedule, by an operator or the agent that made it. Each is audited. */
import type { Config, Principal } from '@turnkeep/contracts'
import {
  databaseTime,
  deleteSchedule,
  insertAudit,
  type ScheduleRow,
  type ScheduleRunRow,
} from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'
import { clearAlerts, dueAfter, dueAt, type LockedSchedule, patchSchedule, stopSchedule } from './locked.ts'
import { addRun } from './runs.ts'

export function auditSchedule(
  { buffered, row }: LockedSchedule,
  actor: Principal,
  verb: string,
): Promise<void> {
  const { workspaceId, id: target, agent } = row
  return insertAudit(buffered, { workspaceId, actor, what: `schedule.${verb}`, target, detail: { agent } })
}

export function refuseIfEnded({ status, reason }: ScheduleRow): void {
  if (status === 'ended') throw refuse('conflict', `This schedule has ended. ${reason} Make a new one.`)
}

export async function pauseSchedule(schedule: LockedSchedule, by: Principal): Promise<void> {
  refuseIfEnded(schedule.row)
  if (schedule.row.status === 'paused') return
  await stopSchedule(schedule, 'paused', 'It was paused on request.')
  await auditSchedule(schedule, by, 'paused')
}

/** Times that passed during the pause do not count as missed. A one-off schedule's time stays due. */
export async function resumeSchedule(schedule: LockedSchedule, by: Principal): Promise<void> {
  refuseIfEnded(schedule.row)
  const { status, timing } = schedule.row
  if (status === 'active') return
  const state =
    'at' in timing ? dueAt(new Date(timing.at)) : dueAfter(timing, await databaseTime(schedule.db))
  await patchSchedule(schedule, { ...state, failures: 0 })
  await clearAlerts(schedule, by)
  await auditSchedule(schedule, by, 'resumed')
}

export async function runNow(
  schedule: LockedSchedule,
  by: Principal,
  config: Config,
): Promise<ScheduleRunRow> {
  refuseIfEnded(schedule.row)
  await auditSchedule(schedule, by, 'run')
  return addRun(schedule, { dueAt: await databaseTime(schedule.db), manual: true }, config)
}

export async function removeSchedule(schedule: LockedSchedule, by: Principal): Promise<void> {
  const { source, status } = schedule.row
  if ((source === 'config' || source === 'heartbeat') && status !== 'ended')
    throw refuse('conflict', 'This schedule comes from the config. Take it out there, or pause it.')
  await clearAlerts(schedule, by)
  await auditSchedule(schedule, by, 'removed')
  await deleteSchedule(schedule.db, schedule.row)
}
