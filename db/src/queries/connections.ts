/** Stored credentials. This file sees them only encrypted. */
import { type Audience, isPrivate, type List } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Row, type Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import type { ConnectionKey } from './connection-tables.ts'
import { type Paging, page } from './page.ts'

export type ConnectionRow = Row<'connections'>

export const SHARED_HOLDER = 'workspace'
export const CLIENT_HOLDER = 'client'

export const keyOfConnection = ({ workspaceId, source, holder }: ConnectionKey): ConnectionKey => ({
  workspaceId,
  source,
  holder,
})

export function notifyConnectionChanged(db: Sql, { workspaceId, holder }: ConnectionKey): void {
  const audience = holder as Audience
  notifyChanged(
    db,
    'connections',
    isPrivate(audience) ? { workspaceId, audience } : { workspaceId, shared: true },
  )
}

export const fromNow = (ms: number | undefined): RawBuilder<Date> =>
  sql`now() + ${ms ?? null}::float8 * interval '1 ms'`

/** `lock` makes a removal wait for this transaction. */
export function readConnection(
  db: Sql,
  key: ConnectionKey,
  { lock = false } = {},
): Promise<(ConnectionRow & { isDue: boolean }) | undefined> {
  return db
    .selectFrom('connections')
    .selectAll()
    .select(sql<boolean>`coalesce(refresh_at <= now(), false)`.as('isDue'))
    .where((where) => where.and({ ...keyOfConnection(key) }))
    .$if(lock, (query) => query.forShare())
    .executeTakeFirst()
}

export interface SealedCredential extends Pick<ConnectionRow, 'sealed' | 'version' | 'scopes'> {
  refreshInMs?: number | undefined
}

function columnsOf({ refreshInMs, ...credential }: SealedCredential) {
  return {
    ...credential,
    refreshAt: fromNow(refreshInMs),
    refreshClaim: null,
    refreshNode: null,
    refreshUntil: null,
  }
}

export async function storeConnection(
  tx: Sql,
  key: ConnectionKey,
  about: Pick<ConnectionRow, 'recipient' | 'connectedBy'>,
  credential: SealedCredential,
): Promise<void> {
  const columns = { ...about, ...columnsOf(credential), connectedAt: sql<Date>`now()` }
  await tx
    .insertInto('connections')
    .values({ ...keyOfConnection(key), ...columns })
    .onConflict((conflict) => conflict.columns(['workspaceId', 'holder', 'source']).doUpdateSet(columns))
    .execute()
  notifyConnectionChanged(tx, key)
}

/** False if the credential has been replaced or removed since `seen` was read. */
export async function replaceCredential(
  tx: Sql,
  seen: ConnectionRow,
  credential: SealedCredential,
): Promise<boolean> {
  const { numUpdatedRows } = await tx
    .updateTable('connections')
    .set(columnsOf(credential))
    .where((where) => where.and({ id: seen.id, version: seen.version }))
    .executeTakeFirstOrThrow()
  if (credential.sealed === null) notifyConnectionChanged(tx, seen)
  return numUpdatedRows > 0
}

export interface RefreshLease {
  claim: string
  nodeId: string
  ms: number
}

/** True for the one caller that may now refresh this version. The lease of a node that has gone is free at once. */
export async function claimRefresh(
  db: Sql,
  seen: ConnectionRow,
  { claim, nodeId, ms }: RefreshLease,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('connections')
    .set({ refreshClaim: claim, refreshNode: nodeId, refreshUntil: fromNow(ms) })
    .where((where) => where.and({ id: seen.id, version: seen.version }))
    .where(sql<SqlBool>`(refresh_claim is null or refresh_claim = ${claim} or refresh_until < now()
      or not exists (select from turnkeep.nodes where nodes.id = refresh_node))`)
    .executeTakeFirstOrThrow()
  return numUpdatedRows > 0
}

export async function releaseRefresh(db: Sql, { id }: ConnectionRow, refreshClaim: string): Promise<void> {
  await db
    .updateTable('connections')
    .set({ refreshClaim: null, refreshNode: null, refreshUntil: null })
    .where((where) => where.and({ id, refreshClaim }))
    .execute()
}

/** Without a `source`, all of the holder's. Links and sign-ins that are under way go too. */
export async function deleteConnections(
  tx: Sql,
  { workspaceId, holder, source }: Omit<ConnectionKey, 'source'> & { source?: string },
): Promise<ConnectionRow[]> {
  const filter = { workspaceId, holder, source }
  await tx
    .deleteFrom('connectionLinks')
    .where((where) => where.and(filter))
    .execute()
  const rows = await tx
    .deleteFrom('connections')
    .where((where) => where.and(filter))
    .returningAll()
    .execute()
  for (const row of rows) notifyConnectionChanged(tx, row)
  return rows
}

export function connectionsOfHolders(
  db: Sql,
  workspaceId: string,
  holders: string[],
): Promise<ConnectionRow[]> {
  return db
    .selectFrom('connections')
    .selectAll()
    .where('workspaceId', '=', workspaceId)
    .where('holder', 'in', holders)
    .execute()
}

export async function listConnections(
  db: Sql,
  workspaceId: string | null,
  { id, source }: { id?: string; source?: string | undefined },
  paging: Paging,
): Promise<List<ConnectionRow>> {
  if (id !== undefined && !isUuid(id)) return { items: [], next: null }
  const query = db
    .selectFrom('connections')
    .selectAll()
    .where(inWorkspace('connections', workspaceId))
    .where('holder', '!=', CLIENT_HOLDER)
    .where((where) => where.and({ id, source }))
  return page(query, ['connections', 'connectedAt'], paging)
}
