/**
 * An executor begins a call, and a runtime closes it. Both write the same row, so one of them is certainly first.
 * Both are safe to repeat.
 */
import type { ExecutorCall, ExecutorOutcome } from '@turnkeep/contracts'
import { type Insertable, type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Ref, Row, Sql, Tables } from '../tables.ts'
import type { InstanceRef } from './executors.ts'

export type CallState = Pick<Row<'executorCalls'>, 'begunBy' | 'outcome'>

const isAwaited = sql<SqlBool>`not closed and exists (select from turnkeep.nodes where id = executor_calls.node_id)`
/** The fence: a turn that was cancelled or taken over starts nothing, and nor does one with a stop at or above it. */
const mayBegin = sql<SqlBool>`begun_by is null and exists (
  select from turnkeep.actions join turnkeep.turns on turns.id = actions.turn_id
  where actions.id = executor_calls.action_id and actions.status = 'running' and not exists (
    select from turnkeep.turns as above
    where above.id = any(turns.id || array(
        select (ancestor->>'turnId')::uuid from jsonb_array_elements(turns.mandate->'ancestors') as ancestor))
      and (above.status = 'cancelled' or exists (select from turnkeep.turn_stops where turn_id = above.id))))`

/** The call is not assigned to another copy, and this one offers its tool exactly as policy and approvers saw it. */
const isFor = (
  instance: string,
): RawBuilder<SqlBool> => sql`coalesce(assigned_to, ${instance}) = ${instance} and exists (
  select from turnkeep.executors where workspace_id = executor_calls.workspace_id and name = executor
    and instance = ${instance} and strpos(tools, definition) > 0)`

export async function insertExecutorCall(db: Sql, call: Insertable<Tables['executorCalls']>): Promise<void> {
  await db.insertInto('executorCalls').values(call).execute()
}

/** `seenAt` is of the copy that has begun the call. It keeps changing while that lives, and is null once that has left. */
export function readExecutorCall(
  db: Sql,
  ref: Ref,
): Promise<(Pick<CallState, 'begunBy'> & { isFinished: boolean; seenAt: Date | null }) | undefined> {
  const seenAt = sql<Date | null>`(select seen_at from turnkeep.executors
    where workspace_id = executor_calls.workspace_id and name = executor and instance = begun_by and not has_left)`
  return db
    .selectFrom('executorCalls')
    .select(['begunBy', seenAt.as('seenAt'), sql<boolean>`outcome is not null`.as('isFinished')])
    .where((where) => where.and(ref))
    .executeTakeFirst()
}

/** With null, every copy is sent the call. */
export async function assignExecutorCall(db: Sql, ref: Ref, assignedTo: string | null): Promise<void> {
  await db
    .updateTable('executorCalls')
    .set({ assignedTo })
    .where((where) => where.and(ref))
    .execute()
}

/** Closes the call and returns its final state. */
export function closeExecutorCall(db: Sql, ref: Ref): Promise<CallState | undefined> {
  return db
    .updateTable('executorCalls')
    .set({ closed: true })
    .where((where) => where.and(ref))
    .returning(['begunBy', 'outcome'])
    .executeTakeFirst()
}

export async function removeExecutorCall(db: Sql, ref: Ref): Promise<void> {
  await db
    .deleteFrom('executorCalls')
    .where((where) => where.and(ref))
    .execute()
}

/** Removes calls that their runtime left behind. A runtime that finds its call gone must assume that it had begun. */
export async function removeAbandonedExecutorCalls(db: Sql): Promise<void> {
  await db
    .deleteFrom('executorCalls')
    .where(sql<SqlBool>`not exists (select from turnkeep.nodes where id = executor_calls.node_id)
      or created_at < now() - interval '2 days'`)
    .execute()
}

export async function callsForExecutor(
  db: Sql,
  { workspaceId, name: executor, instance }: InstanceRef,
  { holding, limit }: { holding: string[]; limit: number },
): Promise<{ calls: ExecutorCall[]; dropped: string[] }> {
  const awaited = db
    .selectFrom('executorCalls')
    .where((where) => where.and({ workspaceId, executor }))
    .where(isAwaited)
  const fresh = await awaited
    .select(['id', 'request'])
    .where(mayBegin)
    .where(isFor(instance))
    .where(sql<SqlBool>`id <> all(${holding})`)
    .orderBy('createdAt')
    .limit(limit)
    .execute()
  const kept = holding.length === 0 ? [] : await awaited.select('id').where('id', 'in', holding).execute()
  return {
    calls: fresh.map(({ id, request }) => ({ id, ...request })),
    dropped: holding.filter((id) => !kept.some((row) => row.id === id.toLowerCase())),
  }
}

/** Returns true for at most one executor process, which may then run the tool. */
export async function beginExecutorCall(
  db: Sql,
  { workspaceId, name: executor, instance }: InstanceRef,
  id: string,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('executorCalls')
    .set({ begunBy: instance })
    .where((where) => where.and({ id, workspaceId, executor }))
    .where(isAwaited)
    .where(sql<SqlBool>`(begun_by = ${instance} or (${mayBegin} and ${isFor(instance)}))`)
    .executeTakeFirst()
  return numUpdatedRows > 0
}

export async function finishExecutorCall(
  db: Sql,
  { workspaceId, name: executor, instance: begunBy }: InstanceRef,
  id: string,
  outcome: ExecutorOutcome,
): Promise<void> {
  await db
    .updateTable('executorCalls')
    .set({ outcome })
    .where((where) => where.and({ id, workspaceId, executor, begunBy, closed: false }))
    .where('outcome', 'is', null)
    .execute()
}
