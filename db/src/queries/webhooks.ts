import type { List } from '@turnkeep/contracts'
import { type Insertable, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type WebhookRow = Row<'webhooks'>
export type ArrivalRow = Row<'arrivals'>

/** Undefined if the workspace already has a webhook of that name. */
export async function insertWebhook(
  db: Sql,
  webhook: Insertable<Tables['webhooks']>,
): Promise<WebhookRow | undefined> {
  const row = await db
    .insertInto('webhooks')
    .values(webhook)
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst()
  notifyChanged(db, 'webhooks', { workspaceId: webhook.workspaceId, audience: 'workspace' })
  return row
}

/** Searches all workspaces, since an incoming request names none. */
export async function findWebhook(db: Sql, id: string): Promise<WebhookRow | undefined> {
  return isUuid(id)
    ? db.selectFrom('webhooks').selectAll().where('id', '=', id).executeTakeFirst()
    : undefined
}

export function listWebhooks(db: Sql, workspaceId: string | null, paging: Paging): Promise<List<WebhookRow>> {
  const query = db.selectFrom('webhooks').selectAll().where(inWorkspace('webhooks', workspaceId))
  return page(query, ['webhooks', 'createdAt'], paging)
}

export async function setWebhookSecret(
  db: Sql,
  { id, workspaceId }: Ref,
  secret: Pick<WebhookRow, 'secret' | 'sealedSecret'>,
): Promise<void> {
  await db
    .updateTable('webhooks')
    .set(secret)
    .where((where) => where.and({ id, workspaceId }))
    .execute()
}

export async function deleteWebhook(db: Sql, { id, workspaceId }: Ref): Promise<void> {
  await db
    .deleteFrom('webhooks')
    .where((where) => where.and({ id, workspaceId }))
    .execute()
  notifyChanged(db, 'webhooks', { workspaceId, audience: 'workspace' })
}

/**
 * The delivery id under which this body first came, which may be the given one. A repeat waits for the first to
 * commit. The transaction must go on to record the arrival with that id.
 */
export async function firstDeliveryOf(db: Sql, body: Row<'arrivalBodies'>): Promise<string> {
  const { workspaceId, webhookId, bodyHash } = body
  const [, first] = await Promise.all([
    db
      .insertInto('arrivalBodies')
      .values(body)
      .onConflict((conflict) => conflict.doNothing())
      .execute(),
    db
      .selectFrom('arrivalBodies')
      .select('deliveryId')
      .where((where) => where.and({ workspaceId, webhookId, bodyHash }))
      .executeTakeFirst(),
  ])
  // There is no row if the id came before with another body.
  return first?.deliveryId ?? body.deliveryId
}

/** A repeated request waits for the first to commit, and then gets the first's row with `repeats` above 0. */
export async function recordArrival(db: Sql, arrival: Insertable<Tables['arrivals']>): Promise<ArrivalRow> {
  const row = await db
    .insertInto('arrivals')
    .values(arrival)
    .onConflict((conflict) =>
      conflict
        .columns(['workspaceId', 'webhookId', 'deliveryId'])
        .doUpdateSet({ repeats: sql`arrivals.repeats + 1` }),
    )
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(db, 'webhooks', { workspaceId: row.workspaceId, audience: 'workspace' })
  return row
}

export type ArrivalOutcome = Partial<Pick<ArrivalRow, 'conversationId' | 'turnId' | 'itemId'>>

export async function setArrivalOutcome(
  db: Writer,
  { id, workspaceId }: Ref,
  outcome: ArrivalOutcome,
): Promise<void> {
  await write(db, (db) =>
    db
      .updateTable('arrivals')
      .set(outcome)
      .where((where) => where.and({ id, workspaceId })),
  )
}

export function listArrivals(db: Sql, { id, workspaceId }: Ref, paging: Paging): Promise<List<ArrivalRow>> {
  const query = db
    .selectFrom('arrivals')
    .selectAll()
    .where((where) => where.and({ webhookId: id, workspaceId }))
  return page(query, ['arrivals', 'createdAt'], paging)
}

export async function removeOldArrivals(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('arrivals')
    .where('createdAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .execute()
}
