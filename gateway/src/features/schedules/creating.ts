/** Schedules that the API or a tool makes, within their workspace's bounds. */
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

const MAX_IN_WORKSPACE = 1000
const MAX_BY_TOOLS = 20
/** A time that has only just passed is taken to mean now. */
const LATENESS_MS = 60_000

export type Draft = Omit<NewSchedule, 'status' | 'reason' | 'nextAt'>

export function refuseMistakes(mistakes: Mistake[]): Refusal {
  return refuse(
    'invalid_request',
    mistakes
      .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
      .join(' '),
  )
}

export function timingOf(fields: TimingFields): Timing {
  const timing = readTiming(fields)
  if (timing.ok) return timing.value
  throw refuseMistakes(timing.mistakes)
}

export function firstDue(timing: Timing, now: Date): ReturnType<typeof dueAt> {
  if (!('at' in timing)) return dueAfter(timing, now)
  if (Date.parse(timing.at) < now.getTime() - LATENESS_MS)
    throw refuse('invalid_request', `at: ${timing.at} has passed. It is now ${now.toISOString()}.`)
  return dueAt(new Date(timing.at))
}

/** It throws a refusal before it has written anything. */
export async function createSchedule({ db, buffered }: Transaction, draft: Draft): Promise<ScheduleRow> {
  const { timing, workspaceId, source } = draft
  const due = firstDue(timing, await databaseTime(db))
  await lockScheduleList(buffered, workspaceId)
  const { all, own } = await countSchedules(db, draft)
  if (all >= MAX_IN_WORKSPACE)
    throw refuse('conflict', `A workspace holds ${MAX_IN_WORKSPACE} schedules. Delete one first.`)
  if (source === 'tool' && own >= MAX_BY_TOOLS)
    throw refuse('conflict', `Agents keep ${MAX_BY_TOOLS} schedules for one sender. Delete one first.`)
  await trimEndedSchedules(buffered, workspaceId, MAX_IN_WORKSPACE)
  return insertSchedule(db, { ...draft, ...due })
}
