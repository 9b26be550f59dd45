import type { List } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, type SqlBool, sql, type Updateable } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { lockName } from './named-lock.ts'
import { type Paging, page } from './page.ts'
import { type Reach, within } from './reach.ts'

export type ScheduleRow = Row<'schedules'>
export type NewSchedule = Insertable<Tables['schedules']>
export type SchedulePatch = Updateable<Tables['schedules']>
export type ScheduleRef = Pick<ScheduleRow, 'id' | 'workspaceId' | 'conversationId'>

/** When the transaction began, by the clock that all nodes share. */
export async function databaseTime(tx: Sql): Promise<Date> {
  return (await tx.selectNoFrom(sql<Date>`now()::timestamptz(3)`.as('now')).executeTakeFirstOrThrow()).now
}

/** Makes the transactions that add schedules to a workspace take turns, so that its limits hold. */
export async function lockScheduleList(tx: Sql, workspaceId: string): Promise<void> {
  await lockName(tx, `turnkeep.schedules ${workspaceId}`)
}

/** Those that have not ended: all of them, and those that tools made for this principal. */
export function countSchedules(
  tx: Sql,
  { workspaceId, principal }: Pick<ScheduleRow, 'workspaceId' | 'principal'>,
): Promise<{ all: number; own: number }> {
  const { role: _, ...who } = principal
  return tx
    .selectFrom('schedules')
    .select([
      sql<number>`count(*)::int`.as('all'),
      sql<number>`(count(*) filter (where source = 'tool' and principal @> ${who}::jsonb))::int`.as('own'),
    ])
    .where('workspaceId', '=', workspaceId)
    .where('status', '!=', 'ended')
    .executeTakeFirstOrThrow()
}

export async function trimEndedSchedules(tx: Sql, workspaceId: string, keep: number): Promise<void> {
  await sql`
    delete from turnkeep.schedules where id in (
      select id from turnkeep.schedules
      where id in (
        select id from turnkeep.schedules
        where workspace_id = ${workspaceId} and status = 'ended' and source in ('api', 'tool')
        order by created_at desc offset ${keep})
      for update skip locked)`.execute(tx)
}

export async function insertSchedule(tx: Sql, schedule: NewSchedule): Promise<ScheduleRow> {
  const row = await tx.insertInto('schedules').values(schedule).returningAll().executeTakeFirstOrThrow()
  notifyChanged(tx, 'schedules', row)
  return row
}

export function lockSchedule(
  tx: Sql,
  { id, workspaceId }: Ref,
  { skipLocked = false } = {},
): Promise<ScheduleRow | undefined> {
  return tx
    .selectFrom('schedules')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .forUpdate()
    .$if(skipLocked, (query) => query.skipLocked())
    .executeTakeFirst()
}

export async function updateSchedule(
  tx: Sql,
  { id, workspaceId }: Ref,
  patch: SchedulePatch,
): Promise<ScheduleRow> {
  const row = await tx
    .updateTable('schedules')
    .set(patch)
    .where((where) => where.and({ id, workspaceId }))
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'schedules', row)
  return row
}

export async function deleteSchedule(tx: Sql, schedule: ScheduleRow): Promise<void> {
  const { id, workspaceId } = schedule
  await tx
    .deleteFrom('schedules')
    .where((where) => where.and({ id, workspaceId }))
    .execute()
  notifyChanged(tx, 'schedules', schedule)
}

/** Those that are due, or will be within `withinMs`, soonest first. */
export function upcomingSchedules(
  db: Sql,
  withinMs: number,
  limit: number,
): Promise<(ScheduleRef & { waitMs: number })[]> {
  return db
    .selectFrom('schedules')
    .select(['id', 'workspaceId', 'conversationId'])
    .select(sql<number>`(extract(epoch from next_at - now()) * 1000)::float8`.as('waitMs'))
    .where(sql<SqlBool>`next_at <= now() + ${withinMs} * interval '1 millisecond'`)
    .orderBy('nextAt')
    .limit(limit)
    .execute()
}

export function configuredSchedules(db: Sql): Promise<ScheduleRow[]> {
  return db.selectFrom('schedules').selectAll().where('source', 'in', ['config', 'heartbeat']).execute()
}

function reachable(db: Sql, reach: Reach): SelectQueryBuilder<Tables, 'schedules', ScheduleRow> {
  // A schedule has the columns by which a conversation is seen, and is seen by the same rule.
  const isSeen = sql<SqlBool>`exists (
    select from (select schedules.*) as conversations where ${within(reach)})`
  return db.selectFrom('schedules').selectAll().where(isSeen)
}

export async function findSchedule(db: Sql, reach: Reach, id: string): Promise<ScheduleRow | undefined> {
  return isUuid(id) ? reachable(db, reach).where('id', '=', id).executeTakeFirst() : undefined
}

export type ScheduleFilter = { [K in 'agent' | 'name' | 'status']?: ScheduleRow[K] | undefined }

export function listSchedules(
  db: Sql,
  reach: Reach,
  filter: ScheduleFilter,
  paging: Paging,
): Promise<List<ScheduleRow>> {
  return page(
    reachable(db, reach).where((where) => where.and(filter)),
    ['schedules', 'createdAt'],
    paging,
  )
}

/** Those that tools made for this principal within this reach, and that have not ended. */
export function ownSchedules(
  db: Sql,
  reach: Reach,
  principal: ScheduleRow['principal'],
): Promise<ScheduleRow[]> {
  const { role: _, ...who } = principal
  return reachable(db, reach)
    .where(sql<SqlBool>`source = 'tool' and status <> 'ended' and principal @> ${who}::jsonb`)
    .orderBy('createdAt')
    .execute()
}
