/** The calls that wait for a credential. A row changes only under its conversation's lock. */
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
