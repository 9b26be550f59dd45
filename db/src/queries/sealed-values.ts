/** Finds and rewrites the stored values that are not encrypted with the current key. They serve all workspaces. */
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Sql } from '../tables.ts'
import type { ConnectionRow } from './connections.ts'
import type { WebhookRow } from './webhooks.ts'

/** The columns that hold encrypted values in a backup, by table. Each value starts with its key's id and a dot. */
export const SEALED_COLUMNS: Readonly<Record<string, string>> = {
  'turnkeep.connections': 'sealed',
  'turnkeep.webhooks': 'sealed_secret',
}

const hasOtherKey = (column: string, keyId: string | undefined): RawBuilder<SqlBool> =>
  sql`split_part(${sql.ref(column)}, '.', 1) <> ${keyId ?? ''}`

export function connectionsUnderOtherKeys(db: Sql, keyId: string | undefined): Promise<ConnectionRow[]> {
  return db.selectFrom('connections').selectAll().where(hasOtherKey('sealed', keyId)).execute()
}

/** Those with a plain secret too. A bearer's secret is stored as a hash, which needs no key. */
export function webhooksUnderOtherKeys(db: Sql, keyId: string | undefined): Promise<WebhookRow[]> {
  return db
    .selectFrom('webhooks')
    .selectAll()
    .where(
      sql<SqlBool>`settings->>'verify' <> 'bearer' and ${hasOtherKey('sealedSecret', keyId)} is not false`,
    )
    .execute()
}

/** Changes nothing if the value has changed since it was read. A refresh that is under way can still store its result. */
export async function resealConnection(db: Sql, seen: ConnectionRow, sealed: string | null): Promise<void> {
  await db
    .updateTable('connections')
    .set({ sealed })
    .where((where) => where.and({ id: seen.id, sealed: seen.sealed }))
    .execute()
}

export async function resealWebhook(
  db: Sql,
  seen: WebhookRow,
  next: Pick<WebhookRow, 'secret' | 'sealedSecret'>,
): Promise<void> {
  const { id, secret, sealedSecret } = seen
  await db
    .updateTable('webhooks')
    .set(next)
    .where((where) => where.and({ id, secret, sealedSecret }))
    .execute()
}
