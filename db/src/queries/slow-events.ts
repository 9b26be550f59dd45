/** A platform's events that were acknowledged before they were processed. Each is removed once it has been. */
import { type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import type { Listener } from './listeners.ts'
import type { SurfaceRef } from './surface-tables.ts'

export type SlowEvent = Pick<Row<'slowEvents'>, 'id' | 'sender' | 'event' | 'position'>

/** A living node has this long for an event. Processing one twice does no harm. */
const afterOneTry = sql<Date>`now() + interval '1 min'`

export async function insertSlowEvent(db: Sql, owner: Listener, { event, ...row }: SlowEvent): Promise<void> {
  await db
    .insertInto('slowEvents')
    .values({ ...owner, ...row, event: sql`${toJson(event)}::jsonb`, dueAt: afterOneTry })
    .execute()
}

/** Takes the oldest events whose node has died or whose next try is due, in the order of their arrival. */
export async function claimSlowEvents(
  db: Sql,
  { workspaceId, surface, nodeId }: Listener,
  limit: number,
): Promise<(SlowEvent & { createdAt: Date })[]> {
  const isDue = sql<SqlBool>`id = any(array(
    select id from turnkeep.slow_events as slow
    where workspace_id = ${workspaceId} and surface = ${surface}
      and (due_at <= now() or not exists (select from turnkeep.nodes where id = slow.node_id))
    order by position limit ${limit} for update skip locked))`
  const rows = await db
    .updateTable('slowEvents')
    .set({ nodeId, dueAt: afterOneTry })
    .where(isDue)
    .returning(['id', 'sender', 'event', 'position', 'createdAt'])
    .execute()
  return rows.sort((a, b) => a.position - b.position)
}

/** The pause is as long as the event is old, up to five minutes. */
export async function postponeSlowEvent(db: Sql, { workspaceId }: SurfaceRef, id: string): Promise<void> {
  await db
    .updateTable('slowEvents')
    .set({ dueAt: sql`now() + least(now() - created_at, interval '5 min')` })
    .where((where) => where.and({ workspaceId, id }))
    .execute()
}

export async function removeSlowEvent(db: Sql, { workspaceId }: SurfaceRef, id: string): Promise<void> {
  await db
    .deleteFrom('slowEvents')
    .where((where) => where.and({ workspaceId, id }))
    .execute()
}

/** For those of a surface that has left the config, which no gateway takes up. */
export async function removeOldSlowEvents(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('slowEvents')
    .where('createdAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .execute()
}
