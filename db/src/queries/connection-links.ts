/** The one-time links with which people connect, and the OAuth sign-ins that they begin. */
import { type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import type { ConnectionKey } from './connection-tables.ts'
import { fromNow, keyOfConnection } from './connections.ts'

export type ConnectionLinkRow = Row<'connectionLinks'>

/** The links that one holder may have open for a source. A further one ends the oldest. */
const MAX_OPEN_LINKS = 10

export async function insertConnectionLink(
  tx: Sql,
  link: Omit<ConnectionLinkRow, 'expiresAt'>,
  lifeMs: number,
): Promise<Date> {
  const { workspaceId, holder, source } = link
  await sql`delete from turnkeep.connection_links where expires_at < now() or digest in (
    select digest from turnkeep.connection_links
    where workspace_id = ${workspaceId} and holder = ${holder} and source = ${source}
    order by expires_at desc offset ${MAX_OPEN_LINKS - 1})`.execute(tx)
  const { expiresAt } = await tx
    .insertInto('connectionLinks')
    .values({ ...link, expiresAt: fromNow(lifeMs) })
    .returning('expiresAt')
    .executeTakeFirstOrThrow()
  return expiresAt
}

const isAlive = sql<SqlBool>`expires_at > now()`

export function findConnectionLink(db: Sql, digest: string): Promise<ConnectionLinkRow | undefined> {
  return db
    .selectFrom('connectionLinks')
    .selectAll()
    .where('digest', '=', digest)
    .where(isAlive)
    .executeTakeFirst()
}

/** Uses a link up. False if someone else just has. */
export async function takeConnectionLink(tx: Sql, digest: string): Promise<boolean> {
  const { numDeletedRows } = await tx
    .deleteFrom('connectionLinks')
    .where('digest', '=', digest)
    .where(isAlive)
    .executeTakeFirstOrThrow()
  return numDeletedRows > 0
}

/** Whether the holder went to the authorisation server before, and has not come back. */
export async function hasOpenSignIn(db: Sql, key: ConnectionKey): Promise<boolean> {
  const query = db.selectFrom('connectionLinks').select('digest').where('sealed', 'is not', null)
  return (
    (await query.where((where) => where.and({ ...keyOfConnection(key) })).executeTakeFirst()) !== undefined
  )
}
