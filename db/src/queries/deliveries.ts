/** The outbox's queries. `outbox-tables.ts` explains a delivery's columns. */
import type { DeliveryStatus, List } from '@turnkeep/contracts'
import { type AliasedRawBuilder, type Expression, type Insertable, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type DeliveryRow = Row<'deliveries'>
/** `ageMs` is the time since it was queued, by the database's clock. */
export type ClaimedDelivery = DeliveryRow & { ageMs: number }

export type NewDelivery = Insertable<Tables['deliveries']>
/** What the API shows of the outbox. */
export type QueuedDelivery = DeliveryRow & { status: DeliveryStatus }

export const ageMs: AliasedRawBuilder<number, 'ageMs'> =
  sql<number>`(extract(epoch from now() - queued_at) * 1000)::float8`.as('ageMs')

/** A condition on the delivery aliased as `head`: no other living node has claimed it, and this node is alive. */
export function isClaimableBy(nodeId: string): Expression<SqlBool> {
  return sql`(node_id is null or node_id = ${nodeId} or not exists (select from turnkeep.nodes where id = head.node_id))
    and exists (select from turnkeep.nodes where id = ${nodeId})`
}

/**
 * Queues the delivery at the end of its line. If its key exists as a draft, the draft becomes this delivery. If the
 * key exists otherwise, nothing changes.
 */
export async function insertDelivery(db: Writer, delivery: NewDelivery): Promise<void> {
  await write(db, (db) =>
    db
      .insertInto('deliveries')
      .values(delivery)
      .onConflict((conflict) =>
        conflict
          .columns(['workspaceId', 'key'])
          .doUpdateSet({
            status: 'pending',
            kind: delivery.kind,
            text: sql`excluded.text`,
            position: sql`excluded.position`,
            queuedAt: sql`now()`,
            dueAt: sql`now()`,
          })
          .where('deliveries.status', '=', 'drafting'),
      ),
  )
}

export function readDelivery(db: Sql, { id, workspaceId }: Ref): Promise<DeliveryRow | undefined> {
  return db
    .selectFrom('deliveries')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirst()
}

export async function hasReceipt(
  db: Sql,
  { workspaceId, surface }: Pick<DeliveryRow, 'workspaceId' | 'surface'>,
  messageId: string,
): Promise<boolean> {
  const found = await db
    .selectFrom('deliveries')
    .select('id')
    .where((where) => where.and({ workspaceId, surface }))
    .where(sql<SqlBool>`${messageId} = any(receipts)`)
    .limit(1)
    .executeTakeFirst()
  return found !== undefined
}

export interface DeliveryClaim {
  nodeId: string
  /**
   * The ids that the node is working on. Any other delivery in its name it has lost track of, and may claim again.
   */
  sending: string[]
  fullSurfaces: string[]
  limit: number
}

/**
 * Claims for a living node deliveries that are due and first in their line. A delivery whose earlier claim was never
 * released may have been posted, and may be what killed its node. So it is marked as in doubt, and counts a failure.
 */
export function claimDeliveries(
  db: Sql,
  { nodeId, sending, fullSurfaces, limit }: DeliveryClaim,
): Promise<ClaimedDelivery[]> {
  const isFree = sql<SqlBool>`id = any(array(
    select id from turnkeep.deliveries as head
    where status = 'pending' and due_at <= now() and id <> all(${sending}) and surface <> all(${fullSurfaces})
      and ${isClaimableBy(nodeId)} and not exists (
        select from turnkeep.deliveries where line = head.line and status = 'pending' and position < head.position)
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
    .returning(ageMs)
    .execute()
}

export type DeliveryPatch = Partial<
  Pick<
    DeliveryRow,
    'text' | 'parts' | 'files' | 'draft' | 'promptId' | 'receipts' | 'inDoubt' | 'failures' | 'error'
  >
> & {
  /** Setting `status` or `waitMs` releases the claim. */
  status?: 'delivered' | 'dead' | 'void'
  waitMs?: number
}

/** False if this attempt has lost its claim, in which case nothing is written. */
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
  if (patch.status || waitMs !== undefined) notifyChanged(db, 'deliveries', { workspaceId })
  return numUpdatedRows > 0
}

/** Puts a dead letter back at the end of its line. The caller has locked its conversation, if it has one. */
export async function retryDeadLetter(
  db: Sql,
  { id, workspaceId }: DeliveryRow,
): Promise<QueuedDelivery | undefined> {
  const row = await db
    .updateTable('deliveries')
    .set({ status: 'pending', position: sql`default`, failures: 0, error: null, endedAt: null })
    .set({ queuedAt: sql`now()`, dueAt: sql`now()` })
    .where((where) => where.and({ id, workspaceId, status: 'dead' }))
    .returningAll()
    .$narrowType<{ status: DeliveryStatus }>()
    .executeTakeFirst()
  notifyChanged(db, 'deliveries', { workspaceId })
  return row
}

const visible = (db: Sql, visibility: Visibility) =>
  db
    .selectFrom('deliveries')
    .leftJoin('conversations', 'conversations.id', 'deliveries.conversationId')
    .selectAll('deliveries')
    .where(
      visibleRows(visibility, 'deliveries', {
        agent: sql.ref('conversations.agent'),
        issuer: sql.ref('conversations.issuer'),
        audience: sql.ref('conversations.audience'),
      }),
    )
    .where('deliveries.status', 'in', ['pending', 'delivered', 'dead'])
    .$narrowType<{ status: DeliveryStatus }>()

export async function findDelivery(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<QueuedDelivery | undefined> {
  return isUuid(id) ? visible(db, visibility).where('deliveries.id', '=', id).executeTakeFirst() : undefined
}

export async function listDeliveries(
  db: Sql,
  visibility: Visibility,
  {
    status,
    surface,
    turnId,
    ...paging
  }: Paging & { status?: DeliveryStatus; surface?: string; turnId?: string },
): Promise<List<QueuedDelivery>> {
  if (turnId !== undefined && !isUuid(turnId)) return { items: [], next: null }
  let query = visible(db, visibility)
  if (status !== undefined) query = query.where('deliveries.status', '=', status)
  if (surface !== undefined) query = query.where('deliveries.surface', '=', surface)
  if (turnId !== undefined) query = query.where('deliveries.turnId', '=', turnId)
  return page(query, ['deliveries', 'createdAt'], paging)
}

/** Keeps dead letters, and the cards of pending approvals, which have yet to be edited. */
export async function removeOldDeliveries(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('deliveries')
    .where('status', 'in', ['delivered', 'void'])
    .where('endedAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .where(sql<SqlBool>`not exists (
      select from turnkeep.approvals where id = deliveries.approval_id and status = 'pending')`)
    .execute()
}
