import type { DeliveryStatus, List } from '@turnkeep/contracts'
import { type Insertable, type SqlBool, sql } from 'kysely'
import { tell } from '../changes.ts'
import { isUuid, type Row, type Sql, type Tables } from '../tables.ts'
import { type Paging, page } from './page.ts'
import { type Reach, within } from './reach.ts'

export type DeliveryRow = Row<'deliveries'>
/** `ageMs` is the time since it was queued, by the database's clock. */
export type ClaimedDelivery = DeliveryRow & { ageMs: number }

/** The caller holds the conversation's lock. */
export async function insertDelivery(db: Sql, delivery: Insertable<Tables['deliveries']>): Promise<void> {
  await db.insertInto('deliveries').values(delivery).execute()
  tell(db, 'deliveries', delivery)
}

export interface DeliveryClaim {
  nodeId: string
  /** What the node is really sending. Anything else that it holds, it has lost track of. */
  sending: string[]
  fullSurfaces: string[]
  limit: number
}

/**
 * Gives a living node deliveries that are due and first in their conversation. One that was still held may have
 * been posted, and may be what killed its holder, so it is in doubt and counts a failure.
 */
export function claimDeliveries(
  db: Sql,
  { nodeId, sending, fullSurfaces, limit }: DeliveryClaim,
): Promise<ClaimedDelivery[]> {
  const isFree = sql<SqlBool>`id = any(array(
    select id from turnkeep.deliveries as head
    where status = 'pending' and due_at <= now() and id <> all(${sending}) and surface <> all(${fullSurfaces})
      and (node_id is null or node_id = ${nodeId}
        or not exists (select from turnkeep.nodes where id = head.node_id))
      and not exists (
        select from turnkeep.deliveries
        where conversation_id = head.conversation_id and status = 'pending' and position < head.position)
      and exists (select from turnkeep.nodes where id = ${nodeId})
    order by due_at limit ${limit} for update skip locked))`
  return db
    .updateTable('deliveries')
    .set({
      nodeId,
      attempt: sql`attempt + 1`,
      inDoubt: sql`in_doubt or node_id is not null`,
      failures: sql`failures + (node_id is not null)::int`,
    })
    .where(isFree)
    .returningAll()
    .returning(sql<number>`(extract(epoch from now() - queued_at) * 1000)::float8`.as('ageMs'))
    .execute()
}

export type DeliveryPatch = Partial<
  Pick<DeliveryRow, 'text' | 'parts' | 'receipts' | 'inDoubt' | 'failures' | 'error'>
> & {
  /** Either lets go of it. */
  status?: 'delivered' | 'dead'
  waitMs?: number
}

/** False if this attempt holds it no longer. */
export async function updateDelivery(
  db: Sql,
  { id, workspaceId, attempt }: DeliveryRow,
  { waitMs, ...patch }: DeliveryPatch,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('deliveries')
    .set({
      ...patch,
      ...(patch.status && { nodeId: null, endedAt: sql`now()` }),
      ...(waitMs !== undefined && { nodeId: null, dueAt: sql`now() + ${waitMs} * interval '1 ms'` }),
    })
    .where((where) => where.and({ id, workspaceId, attempt }))
    .where('nodeId', 'is not', null)
    .executeTakeFirst()
  tell(db, 'deliveries', { workspaceId })
  return numUpdatedRows > 0
}

/** Puts a dead letter at the end of its conversation's line. The caller holds that conversation's lock. */
export async function reviveDelivery(
  db: Sql,
  { id, workspaceId }: DeliveryRow,
): Promise<DeliveryRow | undefined> {
  const row = await db
    .updateTable('deliveries')
    .set({ status: 'pending', position: sql`default`, failures: 0, error: null, endedAt: null })
    .set({ queuedAt: sql`now()`, dueAt: sql`now()` })
    .where((where) => where.and({ id, workspaceId, status: 'dead' }))
    .returningAll()
    .executeTakeFirst()
  tell(db, 'deliveries', { workspaceId })
  return row
}

const visible = (db: Sql, reach: Reach) =>
  db
    .selectFrom('deliveries')
    .innerJoin('conversations', 'conversations.id', 'deliveries.conversationId')
    .selectAll('deliveries')
    .where(within(reach))

export async function findDelivery(db: Sql, reach: Reach, id: string): Promise<DeliveryRow | undefined> {
  return isUuid(id) ? visible(db, reach).where('deliveries.id', '=', id).executeTakeFirst() : undefined
}

export async function listDeliveries(
  db: Sql,
  reach: Reach,
  {
    status,
    surface,
    turnId,
    ...paging
  }: Paging & { status?: DeliveryStatus; surface?: string; turnId?: string },
): Promise<List<DeliveryRow>> {
  if (turnId !== undefined && !isUuid(turnId)) return { items: [], next: null }
  let query = visible(db, reach)
  if (status !== undefined) query = query.where('deliveries.status', '=', status)
  if (surface !== undefined) query = query.where('deliveries.surface', '=', surface)
  if (turnId !== undefined) query = query.where('deliveries.turnId', '=', turnId)
  return page(query, ['deliveries', 'createdAt'], paging)
}

/** Dead letters stay. */
export async function removeOldDeliveries(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('deliveries')
    .where('status', '=', 'delivered')
    .where('endedAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .execute()
}
