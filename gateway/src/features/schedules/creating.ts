/** Creates a schedule for the API or a tool, within the workspace's limits. */
import { type Mistake, readTiming, type Timing, type TimingFields } from '@turnkeep/contracts'
import {
  countSchedules,
  databaseTime,
  insertSchedule,
  lockScheduleList,
  type NewSchedule,
  type ScheduleRow,
  trimEndedSchedules,
} from '@turnkeep/db'
import { type Refusal, refuse } from '../../access/refusal.ts'
import type { Transaction } from '../../core/database/store.ts'
import { dueAfter, dueAt } from './locked.ts'

const MAX_SCHEDULES_PER_WORKSPACE = 1000
const MAX_TOOL_SCHEDULES_PER_SENDER = 20
/** A time that has only just passed is taken to mean now. */
const MAX_LATENESS_MS = 60_000

export type ScheduleDefinition = Omit<NewSchedule, 'status' | 'reason' | 'nextAt'>

export function refuseMistakes(mistakes: Mistake[]): Refusal {
  return refuse(
    'invalid_request',
    mistakes
      .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
      .join(' '),
  )
}

export function parseTiming(fields: TimingFields): Timing {
  const timing = readTiming(fields)
  if (timing.ok) return timing.value
  throw refuseMistakes(timing.mistakes)
}

export function firstDue(timing: Timing, now: Date): ReturnType<typeof dueAt> {
  if (!('at' in timing)) return dueAfter(timing, now)
  if (Date.parse(timing.at) < now.getTime() - MAX_LATENESS_MS)
    throw refuse('invalid_request', `at: ${timing.at} has passed. It is now ${now.toISOString()}.`)
  return dueAt(new Date(timing.at))
}

/** Any refusal is thrown before the first write, so a tool can catch it and still commit. */
export async function createSchedule(
  { db, buffered }: Transaction,
  definition: ScheduleDefinition,
): Promise<ScheduleRow> {
  const { timing, workspaceId, source } = definition
  const due = firstDue(timing, await databaseTime(db))
  await lockScheduleList(buffered, workspaceId)
  const { all, own } = await countSchedules(db, definition)
  if (all >= MAX_SCHEDULES_PER_WORKSPACE)
    throw refuse('conflict', `A workspace holds ${MAX_SCHEDULES_PER_WORKSPACE} schedules. Delete one first.`)
  if (source === 'tool' && own >= MAX_TOOL_SCHEDULES_PER_SENDER)
    throw refuse(
      'conflict',
      `Agents keep ${MAX_TOOL_SCHEDULES_PER_SENDER} schedules for one sender. Delete one first.`,
    )
  await trimEndedSchedules(buffered, workspaceId, MAX_SCHEDULES_PER_WORKSPACE)
  return insertSchedule(db, { ...definition, ...due })
}
