import type { List, Principal } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Row, type Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type AlertRow = Row<'alerts'>
export type AlertKey = Pick<AlertRow, 'workspaceId' | 'kind' | 'target'>

/** While an alert is open, raising it again changes nothing. */
export async function raiseAlert(db: Sql, alert: AlertKey & { detail: string }): Promise<void> {
  await db
    .insertInto('alerts')
    .values(alert)
    .onConflict((conflict) => conflict.doNothing())
    .execute()
  notifyChanged(db, 'alerts', { workspaceId: alert.workspaceId, shared: true })
}

/** Undefined if no such alert is open. */
export async function closeAlert(
  db: Sql,
  { workspaceId, kind, target }: AlertKey,
  by: Principal | null,
): Promise<AlertRow | undefined> {
  const row = await db
    .updateTable('alerts')
    .set({ closedAt: sql`now()`, closedBy: by })
    .where((where) => where.and({ workspaceId, kind, target, closedAt: null }))
    .returningAll()
    .executeTakeFirst()
  if (row) notifyChanged(db, 'alerts', { workspaceId, shared: true })
  return row
}

export async function findAlert(
  db: Sql,
  workspaceId: string | null,
  id: string,
): Promise<AlertRow | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('alerts')
    .selectAll()
    .where('id', '=', id)
    .where(inWorkspace('alerts', workspaceId))
    .executeTakeFirst()
}

export function listAlerts(
  db: Sql,
  workspaceId: string | null,
  closed: boolean,
  paging: Paging,
): Promise<List<AlertRow>> {
  const query = db
    .selectFrom('alerts')
    .selectAll()
    .where(inWorkspace('alerts', workspaceId))
    .where('closedAt', closed ? 'is not' : 'is', null)
  return page(query, ['alerts', 'createdAt'], paging)
}
