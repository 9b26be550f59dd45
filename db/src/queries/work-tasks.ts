import { type Insertable, type SqlBool, sql, type Updateable } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { WithMaker } from '../stored-authority.ts'
import { decodeMakerColumn, encodeMaker } from '../stored-authority.ts'
import type { Ref, Row, Sql, Tables } from '../tables.ts'

export type TaskRow = WithMaker<Row<'workTasks'>>
export type TaskPatch = Partial<WithMaker<Updateable<Tables['workTasks']>>>

export function readTasks(db: Sql, { id: itemId, workspaceId }: Ref): Promise<TaskRow[]> {
  return db
    .selectFrom('workTasks')
    .selectAll()
    .where((where) => where.and({ itemId, workspaceId }))
    .orderBy('place')
    .execute()
    .then((rows) => rows.map(decodeMakerColumn))
}

export async function insertTasks(
  tx: Sql,
  tasks: WithMaker<Insertable<Tables['workTasks']>>[],
): Promise<TaskRow[]> {
  const rows = tasks.map((task) => ({ ...task, maker: encodeMaker(task.maker) }))
  return (await tx.insertInto('workTasks').values(rows).returningAll().execute()).map(decodeMakerColumn)
}

export async function updateTask(
  tx: Writer,
  { itemId, workspaceId, key }: TaskRow,
  { maker, ...patch }: TaskPatch,
): Promise<void> {
  await write(tx, (db) =>
    db
      .updateTable('workTasks')
      .set({ ...patch, ...(maker && { maker: encodeMaker(maker) }) })
      .where((where) => where.and({ itemId, workspaceId, key })),
  )
}

/** The oldest task that may start. An approval step only waits, so `maxRunning` neither limits nor counts it. */
export function nextTask(
  tx: Sql,
  workspaceId: string,
  maxRunning: number,
): Promise<Pick<TaskRow, 'itemId' | 'key'> | undefined> {
  return tx
    .selectFrom('workTasks')
    .select(['itemId', 'key'])
    .where('workspaceId', '=', workspaceId)
    .where(sql<SqlBool>`status = 'ready' and agent is not null and not live and not resting`)
    .where(sql<SqlBool>`(select stage from turnkeep.work_items where id = item_id) <> 'blocked'`)
    .where(
      sql<SqlBool>`(step->'approval' is not null or ${maxRunning} > (
        select count(*) from turnkeep.work_tasks as other
        where other.workspace_id = ${workspaceId} and other.live and other.step->'approval' is null))`,
    )
    .orderBy('createdAt')
    .orderBy('place')
    .limit(1)
    .executeTakeFirst()
}

/**
 * The tasks that a conversation's turns have given to agents, on any item, and that run or may yet start. A task stays
 * among them when a person retries it, if its item came from the conversation.
 */
export async function openTasksOfConversation(db: Sql, { id, workspaceId }: Ref): Promise<TaskRow[]> {
  const rows = await db
    .selectFrom('workTasks')
    .innerJoin('workItems', 'workItems.id', 'workTasks.itemId')
    .selectAll('workTasks')
    .where('workItems.workspaceId', '=', workspaceId)
    .where('workItems.closedAt', 'is', null)
    .where('workTasks.agent', 'is not', null)
    .where('workTasks.status', 'in', ['waiting', 'ready', 'running', 'blocked'])
    .where(
      sql<SqlBool>`(work_items.conversation_id = ${id} or ${id} = (
        select conversation_id from turnkeep.turns where id = (work_tasks.maker #>> '{mandate,payer,turnId}')::uuid))`,
    )
    .orderBy('workTasks.createdAt')
    .orderBy('workTasks.place')
    .execute()
  return rows.map(decodeMakerColumn)
}
