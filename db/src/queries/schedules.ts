import type { List, Principal } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, type SqlBool, sql, type Updateable } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Maker, StoredAuthority } from '../stored-authority.ts'
import { decodeMaker, encodeTerms } from '../stored-authority.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { lockName } from './named-lock.ts'
import { type Paging, page } from './page.ts'

export type ScheduleRow = Omit<Row<'schedules'>, keyof StoredAuthority> & Maker
export type NewSchedule = Omit<Insertable<Tables['schedules']>, keyof StoredAuthority> & Maker
export type SchedulePatch = Omit<Updateable<Tables['schedules']>, keyof StoredAuthority> & Partial<Maker>
export type ScheduleRef = Pick<ScheduleRow, 'id' | 'workspaceId' | 'conversationId'>

/** When the transaction began, by the clock that all nodes share. */
export async function databaseTime(tx: Sql): Promise<Date> {
  return (await tx.selectNoFrom(sql<Date>`now()::timestamptz(3)`.as('now')).executeTakeFirstOrThrow()).now
}

/** Serialises the transactions that add schedules to a workspace, so that they cannot exceed its limits together. */
export async function lockScheduleList(tx: Writer, workspaceId: string): Promise<void> {
  await lockName(tx, `turnkeep.schedules ${workspaceId}`)
}

/** Counts the schedules that have not ended: all of them, and those that tools made for this principal. */
export function countSchedules(
  tx: Sql,
  { workspaceId, authority: { principal } }: Pick<ScheduleRow, 'workspaceId' | 'authority'>,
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

export async function trimEndedSchedules(tx: Writer, workspaceId: string, keep: number): Promise<void> {
  await write(
    tx,
    () => sql`
    delete from turnkeep.schedules where id in (
      select id from turnkeep.schedules
      where id in (
        select id from turnkeep.schedules
        where workspace_id = ${workspaceId} and status = 'ended' and source in ('api', 'tool')
        order by created_at desc offset ${keep})
      for update skip locked)`,
  )
}

export async function insertSchedule(tx: Sql, schedule: NewSchedule): Promise<ScheduleRow> {
  const row = await tx
    .insertInto('schedules')
    .values(encodeTerms(schedule))
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'schedules', row)
  return decodeMaker(row)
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
    .then((row) => row && decodeMaker(row))
}

/** A patch that gives an `authority` also sets the lineage. */
export async function updateSchedule(
  tx: Sql,
  { id, workspaceId }: Ref,
  { authority, lineage, ...patch }: SchedulePatch,
): Promise<ScheduleRow> {
  const row = await tx
    .updateTable('schedules')
    .set({ ...patch, ...(authority && encodeTerms({ authority, lineage })) })
    .where((where) => where.and({ id, workspaceId }))
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'schedules', row)
  return decodeMaker(row)
}

export async function deleteSchedule(tx: Sql, schedule: ScheduleRow): Promise<void> {
  const { id, workspaceId } = schedule
  await tx
    .deleteFrom('schedules')
    .where((where) => where.and({ id, workspaceId }))
    .execute()
  notifyChanged(tx, 'schedules', schedule)
}

/** The schedules that are due, or will be within `withinMs`, soonest first. */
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
  return db
    .selectFrom('schedules')
    .selectAll()
    .where('source', 'in', ['config', 'heartbeat'])
    .execute()
    .then((rows) => rows.map(decodeMaker))
}

function visibleSchedules(
  db: Sql,
  visibility: Visibility,
): SelectQueryBuilder<Tables, 'schedules', Row<'schedules'>> {
  return db.selectFrom('schedules').selectAll().where(visibleRows(visibility, 'schedules'))
}

export async function findSchedule(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<ScheduleRow | undefined> {
  if (!isUuid(id)) return undefined
  const row = await visibleSchedules(db, visibility).where('id', '=', id).executeTakeFirst()
  return row && decodeMaker(row)
}

export type ScheduleFilter = { [K in 'agent' | 'name' | 'status']?: ScheduleRow[K] | undefined }

export function listSchedules(
  db: Sql,
  visibility: Visibility,
  filter: ScheduleFilter,
  paging: Paging,
): Promise<List<ScheduleRow>> {
  return page(
    visibleSchedules(db, visibility).where((where) => where.and(filter)),
    ['schedules', 'createdAt'],
    paging,
  ).then(mapList(decodeMaker))
}

/** The schedules that an agent's tools made for this principal and audience, and that have not ended. */
export async function ownSchedules(
  db: Sql,
  {
    workspaceId,
    agent,
    audience,
    issuer,
  }: Pick<ScheduleRow, 'workspaceId' | 'agent' | 'audience' | 'issuer'>,
  principal: Principal,
): Promise<ScheduleRow[]> {
  const { role: _, ...who } = principal
  const rows = await visibleSchedules(db, { workspaceId })
    .where((where) => where.and({ agent, audience, issuer }))
    .where(sql<SqlBool>`source = 'tool' and status <> 'ended' and principal @> ${who}::jsonb`)
    .orderBy('createdAt')
    .execute()
  return rows.map(decodeMaker)
}

/** The schedules that a model has made in this conversation, and that will fire. */
export async function activeToolSchedules(
  db: Sql,
  { id: conversationId, workspaceId }: Ref,
): Promise<ScheduleRow[]> {
  const rows = await visibleSchedules(db, { workspaceId })
    .where((where) => where.and({ conversationId, source: 'tool', status: 'active' }))
    .orderBy('createdAt')
    .execute()
  return rows.map(decodeMaker)
}
