import type { List, PairingStatus, Principal } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Row, type Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import { type Paging, page } from './page.ts'
import type { SurfaceRef } from './surface-tables.ts'

export type PairingRow = Row<'pairings'>

const isCurrent = sql<SqlBool>`(pairings.status = 'confirmed' or pairings.expires_at > now())`
const inADay = sql<Date>`now() + interval '1 day'`

const currentPairings = (db: Sql, workspaceId: string | null) =>
  db.selectFrom('pairings').selectAll().where(inWorkspace('pairings', workspaceId)).where(isCurrent)

export function findPairingOf(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  subject: string,
): Promise<PairingRow | undefined> {
  return currentPairings(db, workspaceId)
    .where((where) => where.and({ surface, subject }))
    .executeTakeFirst()
}

/** Returns the sender's pairing. It is created if they have none and fewer than `maxPending` are pending. */
export async function requestPairing(
  tx: Sql,
  request: Pick<PairingRow, 'workspaceId' | 'surface' | 'subject' | 'name' | 'address' | 'code'>,
  maxPending: number,
): Promise<PairingRow | undefined> {
  const { workspaceId, surface, subject } = request
  await tx
    .deleteFrom('pairings')
    .where((where) => where.and({ workspaceId, surface }))
    .where(sql<SqlBool>`not ${isCurrent}`)
    .execute()
  const pending = await currentPairings(tx, workspaceId)
    .where((where) => where.and({ surface, status: 'pending' }))
    .limit(maxPending)
    .execute()
  if (pending.length < maxPending) {
    await tx
      .insertInto('pairings')
      .values({ ...request, expiresAt: inADay })
      .onConflict((conflict) => conflict.doNothing())
      .execute()
    notifyChanged(tx, 'pairings', { workspaceId, shared: true })
  }
  return findPairingOf(tx, request, subject)
}

export function lockPairing(
  tx: Sql,
  workspaceId: string | null,
  idOrCode: string,
): Promise<PairingRow | undefined> {
  return currentPairings(tx, workspaceId)
    .where(isUuid(idOrCode) ? 'id' : 'code', '=', idOrCode)
    .forUpdate()
    .executeTakeFirst()
}

export function decidePairing(
  tx: Sql,
  { id, workspaceId }: PairingRow,
  status: PairingStatus,
  decidedBy: Principal,
): Promise<PairingRow> {
  notifyChanged(tx, 'pairings', { workspaceId, shared: true })
  return tx
    .updateTable('pairings')
    .set({ status, decidedBy, expiresAt: inADay })
    .where((where) => where.and({ id, workspaceId }))
    .returningAll()
    .executeTakeFirstOrThrow()
}

export function listPairings(
  db: Sql,
  workspaceId: string | null,
  { status, ...paging }: Paging & { status?: PairingStatus },
): Promise<List<PairingRow>> {
  const query = currentPairings(db, workspaceId).where((where) => where.and({ status }))
  return page(query, ['pairings', 'createdAt'], paging)
}
