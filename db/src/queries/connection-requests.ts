/** The calls that wait for a credential. A row changes only under its conversation's lock. */
import { type SqlBool, sql } from 'kysely'
import type { Ref, Row, Sql } from '../tables.ts'
import { notifyConnectionChanged } from './connections.ts'

export type ConnectionRequestRow = Row<'connectionRequests'>

export function findConnectionRequest(
  db: Sql,
  { id: actionId, workspaceId }: Ref,
): Promise<ConnectionRequestRow | undefined> {
  return db
    .selectFrom('connectionRequests')
    .selectAll()
    .where((where) => where.and({ actionId, workspaceId }))
    .executeTakeFirst()
}

export async function storeConnectionRequest(tx: Sql, request: ConnectionRequestRow): Promise<void> {
  await tx
    .insertInto('connectionRequests')
    .values(request)
    .onConflict((conflict) => conflict.column('actionId').doUpdateSet(request))
    .execute()
  notifyConnectionChanged(tx, request)
}

/** Oldest first. */
export function openConnectionRequests(
  db: Sql,
  workspaceId: string,
  holders: string[],
  source?: string,
): Promise<ConnectionRequestRow[]> {
  return db
    .selectFrom('connectionRequests')
    .selectAll()
    .where((where) => where.and({ workspaceId, source }))
    .where('holder', 'in', holders)
    .where('expiresAt', 'is not', null)
    .orderBy('expiresAt')
    .execute()
}

/** The open requests of this turn and of the children below it, oldest first. */
export function connectionRequestsOfTurn(db: Sql, { id, workspaceId }: Ref): Promise<ConnectionRequestRow[]> {
  return db
    .selectFrom('connectionRequests')
    .selectAll()
    .where('workspaceId', '=', workspaceId)
    .where('expiresAt', 'is not', null)
    .where(sql<SqlBool>`${id}::uuid = any(ancestors || turn_id)`)
    .orderBy('expiresAt')
    .execute()
}
