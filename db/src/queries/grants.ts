import type { List } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type GrantView = Row<'grants'> & { agent: string }

/** Undefined if the same grant already exists and is not revoked. */
export async function insertGrant(
  tx: Sql,
  grant: Insertable<Tables['grants']>,
): Promise<{ id: string } | undefined> {
  const row = await tx
    .insertInto('grants')
    .values(grant)
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .executeTakeFirst()
  notifyChanged(tx, 'grants', grant)
  return row
}

/** The lock makes a revocation wait, so that no call starts on a grant after its revocation was answered. */
export function lockActiveGrant(
  tx: Sql,
  workspaceId: string,
  key: string,
): Promise<Row<'grants'> | undefined> {
  return tx
    .selectFrom('grants')
    .selectAll()
    .where((where) => where.and({ workspaceId, key, revokedAt: null }))
    .forShare()
    .executeTakeFirst()
}

function grants(
  db: Sql,
  visibility: Visibility,
): SelectQueryBuilder<Tables, 'grants' | 'conversations', GrantView> {
  return db
    .selectFrom('grants')
    .innerJoin('conversations', 'conversations.id', 'grants.conversationId')
    .selectAll('grants')
    .select('conversations.agent')
    .where(visibleRows(visibility, 'conversations'))
}

export function listGrants(
  db: Sql,
  visibility: Visibility,
  { agent, revoked }: { agent?: string | undefined; revoked: boolean },
  paging: Paging,
): Promise<List<GrantView>> {
  const all = grants(db, visibility).where('revokedAt', revoked ? 'is not' : 'is', null)
  return page(
    agent === undefined ? all : all.where('conversations.agent', '=', agent),
    ['grants', 'createdAt'],
    paging,
  )
}

export async function findGrant(db: Sql, visibility: Visibility, id: string): Promise<GrantView | undefined> {
  return isUuid(id) ? grants(db, visibility).where('grants.id', '=', id).executeTakeFirst() : undefined
}

/** Undefined if it was revoked before. */
export async function revokeGrant(tx: Sql, { id, workspaceId }: Ref): Promise<Row<'grants'> | undefined> {
  const row = await tx
    .updateTable('grants')
    .set({ revokedAt: sql`now()` })
    .where((where) => where.and({ id, workspaceId, revokedAt: null }))
    .returningAll()
    .executeTakeFirst()
  notifyChanged(tx, 'grants', { workspaceId })
  return row
}
