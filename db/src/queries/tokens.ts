import type { Identity, List, Principal } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type TokenRow = Row<'tokens'>
export type TokenWithStatus = TokenRow & { status: 'valid' | 'expired' | 'revoked' }

/** A token counts as revoked if the app token that minted it is, even if it was minted during that revocation. */
const status = sql<TokenWithStatus['status']>`case
  when revoked_at is not null
    or exists (select from turnkeep.tokens as parent where id = tokens.parent_id and revoked_at is not null)
    then 'revoked'
  when expires_at <= now() then 'expired'
  else 'valid' end`

export async function insertToken(tx: Sql, token: Insertable<Tables['tokens']>): Promise<TokenRow> {
  const row = await tx.insertInto('tokens').values(token).returningAll().executeTakeFirstOrThrow()
  notifyChanged(tx, 'tokens', row)
  return row
}

const selectToken = compiled((db, { byHash, value }: { byHash: boolean; value: string }) =>
  db
    .selectFrom('tokens')
    .selectAll()
    .select(status.as('status'))
    .where(byHash ? 'hash' : 'id', '=', value),
)

/** A request learns its workspace from its token, so this looks in all workspaces. */
export async function findTokenBy(
  db: Sql,
  key: 'hash' | 'id',
  value: string,
): Promise<TokenWithStatus | undefined> {
  return (await selectToken(db, { byHash: key === 'hash', value }))[0]
}

/** Those of these tokens that are neither revoked nor expired, from any workspace. */
export function validTokensAmong(db: Sql, ids: string[]): Promise<TokenRow[]> {
  return db
    .selectFrom('tokens')
    .selectAll()
    .where(sql<SqlBool>`id = any(${ids}) and ${status} = 'valid'`)
    .execute()
}

/** False if the token is revoked. Otherwise a revocation waits for this transaction, and so finds what it mints. */
export async function lockUnlessRevoked(tx: Sql, id: string): Promise<boolean> {
  const row = await tx
    .selectFrom('tokens')
    .select('revokedAt')
    .where('id', '=', id)
    .forShare()
    .executeTakeFirst()
  return row?.revokedAt === null
}

function tokens(db: Sql, visibility: Visibility): SelectQueryBuilder<Tables, 'tokens', TokenRow> {
  const facts = { role: sql`principal->>'role'`, issuer: sql`principal->>'issuer'` }
  return db
    .selectFrom('tokens')
    .selectAll()
    .where(visibleRows(visibility, 'tokens', facts))
}

export async function findToken(db: Sql, visibility: Visibility, id: string): Promise<TokenRow | undefined> {
  return isUuid(id) ? tokens(db, visibility).where('id', '=', id).executeTakeFirst() : undefined
}

export function listTokens(db: Sql, visibility: Visibility, paging: Paging): Promise<List<TokenRow>> {
  return page(tokens(db, visibility), ['tokens', 'createdAt'], paging)
}

/** Revokes a token and, for an app token, the user tokens that it minted. Returns the ones that were not revoked before. */
export async function revokeToken(tx: Sql, { id, workspaceId }: Ref): Promise<TokenRow[]> {
  const rows = await tx
    .updateTable('tokens')
    .set({ revokedAt: sql`now()` })
    .where('workspaceId', '=', workspaceId)
    .where((where) => where.or({ id, parentId: id }))
    .where('revokedAt', 'is', null)
    .returningAll()
    .execute()
  notifyChanged(tx, 'tokens', { workspaceId })
  return rows
}

export async function revokeTokensOfIdentity(
  tx: Sql,
  workspaceId: string,
  { issuer, user }: Identity,
): Promise<void> {
  await tx
    .updateTable('tokens')
    .set({ revokedAt: sql`now()` })
    .where('workspaceId', '=', workspaceId)
    .where(sql<SqlBool>`principal->>'issuer' = ${issuer} and principal->>'user' = ${user}`)
    .where('revokedAt', 'is', null)
    .execute()
  notifyChanged(tx, 'tokens', { workspaceId })
}

export function unrevokedTokens(
  tx: Sql,
  workspaceId: string,
  { name, personId }: { name: string; personId: string },
): Promise<TokenRow[]> {
  return tokens(tx, { workspaceId })
    .where(sql<SqlBool>`name = ${name} and principal->>'personId' = ${personId} and revoked_at is null`)
    .execute()
}

/** From every workspace, expired ones included. Tokens that applications minted are left out. */
export function unrevokedTokensWithPrefix(db: Sql, namePrefix: string): Promise<TokenRow[]> {
  return db
    .selectFrom('tokens')
    .selectAll()
    .where(sql<SqlBool>`starts_with(name, ${namePrefix}) and revoked_at is null and parent_id is null`)
    .execute()
}

/** The tokens of this name for this user id, under any issuer, oldest first. Those that applications minted are left out. */
export function tokensOfUser(
  db: Sql,
  workspaceId: string,
  { name, user }: { name: string; user: string },
): Promise<TokenRow[]> {
  return tokens(db, { workspaceId })
    .where(sql<SqlBool>`name = ${name} and principal->>'user' = ${user} and parent_id is null`)
    .orderBy('createdAt')
    .execute()
}

export async function setTokenClaims(
  tx: Sql,
  { id, workspaceId }: Ref,
  claims: TokenRow['claims'],
): Promise<void> {
  await tx
    .updateTable('tokens')
    .set({ claims })
    .where((where) => where.and({ id, workspaceId }))
    .execute()
}

export function renewToken(tx: Sql, { id, workspaceId }: Ref, lifeMs: number): Promise<TokenRow> {
  return tx
    .updateTable('tokens')
    .set({ expiresAt: sql`now() + ${lifeMs} * interval '1 ms'` })
    .where((where) => where.and({ id, workspaceId }))
    .returningAll()
    .executeTakeFirstOrThrow()
}

export async function insertTicket(
  db: Sql,
  ticket: Omit<Row<'tickets'>, 'expiresAt'>,
  lifeMs: number,
): Promise<Date> {
  const { expiresAt } = await db
    .insertInto('tickets')
    .values({ ...ticket, expiresAt: sql`now() + ${lifeMs} * interval '1 ms'` })
    .returning('expiresAt')
    .executeTakeFirstOrThrow()
  return expiresAt
}

/** Uses the ticket up. */
export function takeTicket(db: Sql, hash: string): Promise<Row<'tickets'> | undefined> {
  return db
    .deleteFrom('tickets')
    .where('hash', '=', hash)
    .where('expiresAt', '>', sql<Date>`now()`)
    .returningAll()
    .executeTakeFirst()
}

export async function removeExpiredTickets(db: Sql): Promise<void> {
  await sql`
    delete from turnkeep.tickets
    where hash in (select hash from turnkeep.tickets where expires_at <= now() for update skip locked)`.execute(
    db,
  )
}

/** The valid tokens of the service with this name and role. */
export function validTokensOfService(
  db: Sql,
  workspaceId: string,
  service: Extract<Principal, { kind: 'service' }>,
): Promise<TokenRow[]> {
  return tokens(db, { workspaceId })
    .where(sql<SqlBool>`principal = ${service}::jsonb and ${status} = 'valid'`)
    .execute()
}
