import { type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'

export type SessionRow = Row<'sessions'>

const isLive = sql<SqlBool>`expires_at > now()`

/** The session expires after `lifeMs`, or with its token if that is sooner. */
export function insertSession(
  db: Sql,
  session: Omit<SessionRow, 'id' | 'expiresAt'>,
  lifeMs: number,
): Promise<SessionRow> {
  const expiresAt = sql<Date>`least(
    now() + ${lifeMs} * interval '1 ms', (select expires_at from turnkeep.tokens where id = ${session.tokenId}))`
  return db
    .insertInto('sessions')
    .values({ ...session, expiresAt })
    .returningAll()
    .executeTakeFirstOrThrow()
}

/** A request learns its workspace from its session, so this looks in all workspaces. */
export function findSession(
  db: Sql,
  kind: SessionRow['kind'],
  hash: string,
): Promise<SessionRow | undefined> {
  return db
    .selectFrom('sessions')
    .selectAll()
    .where((where) => where.and({ kind, hash }))
    .where(isLive)
    .executeTakeFirst()
}

/** Deletes a session or link that has not expired, and returns it. */
export function takeSession(
  db: Sql,
  kind: SessionRow['kind'],
  hash: string,
): Promise<SessionRow | undefined> {
  return db
    .deleteFrom('sessions')
    .where((where) => where.and({ kind, hash }))
    .where(isLive)
    .returningAll()
    .executeTakeFirst()
}

export async function liveSessionIds(db: Sql, ids: string[]): Promise<string[]> {
  const rows = await db
    .selectFrom('sessions')
    .select('id')
    .where(sql<SqlBool>`id = any(${ids})`)
    .where(isLive)
    .execute()
  return rows.map((row) => row.id)
}

export async function removeExpiredSessions(db: Sql): Promise<void> {
  await sql`
    delete from turnkeep.sessions
    where id in (select id from turnkeep.sessions where expires_at <= now() for update skip locked)`.execute(
    db,
  )
}
