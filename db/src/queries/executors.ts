import { sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'

export interface ExecutorRef {
  workspaceId: string
  name: string
}

/** One process of an executor. */
export type InstanceRef = ExecutorRef & { instance: string }

/** `silentMs` is by the database's clock. */
export type ExecutorRow = Row<'executors'> & { silentMs: number }

const silentMs = sql<number>`(extract(epoch from now() - seen_at) * 1000)::float8`.as('silentMs')

export async function saveOffer(db: Sql, offer: InstanceRef & { tools: string }): Promise<void> {
  const { instance, tools } = offer
  await db
    .insertInto('executors')
    .values(offer)
    .onConflict((conflict) =>
      conflict.columns(['workspaceId', 'name']).doUpdateSet({ instance, tools, seenAt: sql`now()` }),
    )
    .execute()
}

export function findExecutor(db: Sql, { workspaceId, name }: ExecutorRef): Promise<ExecutorRow | undefined> {
  return db
    .selectFrom('executors')
    .selectAll()
    .select(silentMs)
    .where((where) => where.and({ workspaceId, name }))
    .executeTakeFirst()
}

export function listExecutors(db: Sql, workspaceId: string | null): Promise<ExecutorRow[]> {
  return db
    .selectFrom('executors')
    .selectAll()
    .select(silentMs)
    .where(inWorkspace('executors', workspaceId))
    .orderBy('workspaceId')
    .orderBy('name')
    .execute()
}

/** Records that the executor is alive. False if this process is not its current instance. */
export async function touchExecutor(db: Sql, ref: InstanceRef): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('executors')
    .set({ seenAt: sql`now()` })
    .where((where) => where.and(ref))
    .executeTakeFirst()
  return numUpdatedRows > 0
}

/** The executor's tools stay, so that prompts do not change while it is disconnected. */
export async function disconnectExecutor(db: Sql, ref: InstanceRef): Promise<void> {
  await db
    .updateTable('executors')
    .set({ instance: null })
    .where((where) => where.and(ref))
    .execute()
}
