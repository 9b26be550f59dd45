import type { ScheduleRun } from '@turnkeep/contracts'
import type { DatabaseLocation } from '@turnkeep/db'
import type { Api } from '../rig/api.ts'
import { runSql } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'

type Named = { id: string }

/** Oldest first. */
export const runsOf = async (api: Api, { id }: Named) =>
  (await api.ok('GET', `/schedules/${id}/runs?limit=1000`)).items.reverse() as (ScheduleRun & {
    turnId: string
    conversationId: string
  })[]

/** The runs, once there are that many and all have ended. */
export const endedRuns = (api: Api, schedule: Named, count: number) =>
  until(`${count} runs have ended`, async () => {
    const runs = await runsOf(api, schedule)
    return runs.length >= count && runs.every(({ endedAt }) => endedAt) && runs
  })

export const statuses = (runs: ScheduleRun[]) => runs.map(({ status }) => status)

export const runNow = (api: Api, { id }: Named) => api.ok('POST', `/schedules/${id}/runs`, {})

export const alertsOf = async (api: Api, { id }: Named) =>
  (await api.ok('GET', '/alerts')).items
    .flatMap(({ target, kind }: Record<string, string>) => (target === id ? [kind] : []))
    .sort()

export const urlOf = (database: DatabaseLocation) => ('url' in database ? database.url : '')

/** Stands in for the passing of time. */
export const makeDue = (database: DatabaseLocation, { id }: Named, since = '0s') =>
  runSql(urlOf(database), 'update turnkeep.schedules set next_at = now() - $2::interval where id = $1', [
    id,
    since,
  ])
