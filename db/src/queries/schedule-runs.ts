import type { List } from '@turnkeep/contracts'
import { type Insertable, sql, type Updateable } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Ref, Row, Sql, Tables } from '../tables.ts'
import { type Paging, page } from './page.ts'

export type ScheduleRunRow = Row<'scheduleRuns'>
export type NewScheduleRun = Omit<
  Insertable<Tables['scheduleRuns']>,
  'workspaceId' | 'scheduleId' | 'endedAt'
>
export type ScheduleRunPatch = Updateable<Tables['scheduleRuns']> & Pick<ScheduleRunRow, 'status'>

function endedAt(status: ScheduleRunRow['status']): ReturnType<typeof sql<Date>> | null {
  return status === 'queued' || status === 'running' ? null : sql<Date>`now()`
}

export async function insertScheduleRun(
  tx: Sql,
  { id: scheduleId, workspaceId }: Ref,
  run: NewScheduleRun,
): Promise<ScheduleRunRow> {
  const row = await tx
    .insertInto('scheduleRuns')
    .values({ ...run, scheduleId, workspaceId, endedAt: endedAt(run.status) })
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'schedules', { workspaceId })
  return row
}

export async function updateScheduleRun(
  tx: Sql,
  { id, workspaceId }: Ref,
  patch: ScheduleRunPatch,
): Promise<ScheduleRunRow> {
  const row = await tx
    .updateTable('scheduleRuns')
    .set({ ...patch, endedAt: endedAt(patch.status) })
    .where((where) => where.and({ id, workspaceId }))
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'schedules', { workspaceId })
  return row
}

/** The runs that are queued or running, oldest first. */
export function openScheduleRuns(tx: Sql, { id: scheduleId, workspaceId }: Ref): Promise<ScheduleRunRow[]> {
  return tx
    .selectFrom('scheduleRuns')
    .selectAll()
    .where((where) => where.and({ scheduleId, workspaceId, endedAt: null }))
    .orderBy('dueAt')
    .execute()
}

export function findRunOfItem(
  db: Sql,
  { id: itemId, workspaceId }: Ref,
): Promise<ScheduleRunRow | undefined> {
  return db
    .selectFrom('scheduleRuns')
    .selectAll()
    .where((where) => where.and({ itemId, workspaceId }))
    .executeTakeFirst()
}

export async function trimScheduleRuns(tx: Writer, { id, workspaceId }: Ref, keep: number): Promise<void> {
  await write(
    tx,
    () => sql`
    delete from turnkeep.schedule_runs where id in (
      select id from turnkeep.schedule_runs
      where schedule_id = ${id} and workspace_id = ${workspaceId} and ended_at is not null
      order by due_at desc offset ${keep})`,
  )
}

export function listScheduleRuns(
  db: Sql,
  { id: scheduleId, workspaceId }: Ref,
  paging: Paging,
): Promise<List<ScheduleRunRow>> {
  const query = db
    .selectFrom('scheduleRuns')
    .selectAll()
    .where((where) => where.and({ scheduleId, workspaceId }))
  return page(query, ['scheduleRuns', 'dueAt'], paging)
}
