/** Each row is one copy of an executor: a process with that executor's token, and the tools that it offers. */
import { EXECUTOR_SILENCE_MS } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'

export interface ExecutorRef {
  workspaceId: string
  name: string
}

/** One copy of an executor. */
export type InstanceRef = ExecutorRef & { instance: string }

export type ExecutorRow = Row<'executors'> & { isConnected: boolean }

/** A copy that was seen more recently than this may only be reconnecting, such as after a database outage. */
const MAX_RECONNECTING_MS = 60_000
/** A living copy asks for calls more often than this. */
const MAX_HEARTBEAT_MS = 6000

const seenWithin = (ms: number): RawBuilder<boolean> =>
  sql`(not has_left and seen_at > now() - ${sql.lit(ms)} * interval '1 millisecond')`
const isConnected = seenWithin(EXECUTOR_SILENCE_MS)

const executorsCalls = sql`from turnkeep.executor_calls where workspace_id = executors.workspace_id and executor = executors.name`

/** Also forgets the copies that have gone, but for those whose calls are still awaited. */
export async function saveOffer(db: Sql, offer: InstanceRef & { tools: string }): Promise<void> {
  const { workspaceId, name, tools } = offer
  const now = sql<Date>`now()`
  await db
    .insertInto('executors')
    .values(offer)
    .onConflict((conflict) =>
      conflict
        .columns(['workspaceId', 'name', 'instance'])
        .doUpdateSet({ tools, offeredAt: now, seenAt: now, hasLeft: false }),
    )
    .execute()
  await db
    .deleteFrom('executors')
    .where((where) => where.and({ workspaceId, name }))
    .where(sql<SqlBool>`not ${seenWithin(MAX_RECONNECTING_MS)}`)
    .where(sql<SqlBool>`not exists (select ${executorsCalls} and begun_by = executors.instance)`)
    .execute()
}

/**
 * The different offers of the connected copies, the newest first. If none is connected, it is the offer of the one
 * that was seen last, so that prompts do not change meanwhile.
 */
export async function findOffers(
  db: Sql,
  { workspaceId, name }: ExecutorRef,
): Promise<{ tools: string; copies: number }[]> {
  const rows = await db
    .selectFrom('executors')
    .select(['tools', sql<number>`(count(*) filter (where ${isConnected}))::int`.as('copies')])
    .where((where) => where.and({ workspaceId, name }))
    .groupBy('tools')
    .orderBy(sql`max(offered_at) filter (where ${isConnected}) desc nulls last, max(seen_at) desc`)
    .execute()
  return rows.filter(({ copies }, index) => copies > 0 || index === 0)
}

/**
 * The copies that may be there, the best for a call of this tool first. Of those that answer and have room, that is the
 * one with the fewest calls or, with `isOldestFirst`, the one that has served longest.
 */
export function rankCopies(
  db: Sql,
  { workspaceId, name }: ExecutorRef,
  { definition, isOldestFirst }: { definition: string; isOldestFirst: boolean },
): Promise<{ instance: string; hasTool: boolean }[]> {
  const load = sql`(select count(*) ${executorsCalls} and coalesce(begun_by, assigned_to) = executors.instance)`
  return db
    .selectFrom('executors')
    .select(['instance', sql<boolean>`strpos(tools, ${definition}) > 0`.as('hasTool')])
    .where((where) => where.and({ workspaceId, name }))
    .where(seenWithin(MAX_RECONNECTING_MS))
    .orderBy(sql`(has_room and ${seenWithin(MAX_HEARTBEAT_MS)}) desc`)
    .orderBy(isOldestFirst ? sql`offered_at` : sql`${load}, random()`)
    .execute()
}

/** An executor's copies stand together, the newest first. */
export function listExecutors(db: Sql, workspaceId: string | null): Promise<ExecutorRow[]> {
  return db
    .selectFrom('executors')
    .selectAll()
    .select(isConnected.as('isConnected'))
    .where(inWorkspace('executors', workspaceId))
    .orderBy('workspaceId')
    .orderBy('name')
    .orderBy('offeredAt', 'desc')
    .execute()
}

/** Records that the copy is alive. False if it has offered nothing, has left or was forgotten. */
export async function touchExecutor(db: Sql, ref: InstanceRef, hasRoom: boolean): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('executors')
    .set({ seenAt: sql`now()`, hasRoom })
    .where((where) => where.and({ ...ref, hasLeft: false }))
    .executeTakeFirst()
  return numUpdatedRows > 0
}

export async function disconnectExecutor(db: Sql, ref: InstanceRef): Promise<void> {
  await db
    .updateTable('executors')
    .set({ hasLeft: true, seenAt: sql`now()` })
    .where((where) => where.and(ref))
    .execute()
}
