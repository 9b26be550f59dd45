import { type Insertable, type SqlBool, sql, type Updateable } from 'kysely'
import type { Ref, Row, Sql, Tables } from '../tables.ts'

export type TaskRow = Row<'workTasks'>
export type TaskPatch = Updateable<Tables['workTasks']>

export function readTasks(db: Sql, { id: itemId, workspaceId }: Ref): Promise<TaskRow[]> {
  return db
    .selectFrom('workTasks')
    .selectAll()
    .where((where) => where.and({ itemId, workspaceId }))
    .orderBy('place')
    .execute()
}

export function insertTasks(tx: Sql, tasks: Insertable<Tables['workTasks']>[]): Promise<TaskRow[]> {
  return tx.insertInto('workTasks').values(tasks).returningAll().execute()
}

export async function updateTask(
  tx: Sql,
  { itemId, workspaceId, key }: TaskRow,
  patch: TaskPatch,
): Promise<void> {
  await tx
    .updateTable('workTasks')
    .set(patch)
    .where((where) => where.and({ itemId, workspaceId, key }))
    .execute()
}

/** The oldest task that may start. An approval only waits, so it neither needs room nor takes any. */
export function nextTask(
  tx: Sql,
  workspaceId: string,
  mostRunning: number,
): Promise<Pick<TaskRow, 'itemId' | 'key'> | undefined> {
  return tx
    .selectFrom('workTasks')
    .select(['itemId', 'key'])
    .where('workspaceId', '=', workspaceId)
    .where(sql<SqlBool>`status = 'ready' and agent is not null and not live and not resting`)
    .where(sql<SqlBool>`(select stage from turnkeep.work_items where id = item_id) <> 'blocked'`)
    .where(
      sql<SqlBool>`(step->'approval' is not null or ${mostRunning} > (
        select count(*) from turnkeep.work_tasks as other
        where other.workspace_id = ${workspaceId} and other.live and other.step->'approval' is null))`,
    )
    .orderBy('createdAt')
    .orderBy('place')
    .limit(1)
    .executeTakeFirst()
}
