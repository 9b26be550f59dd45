import type { List } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import type { Insertable } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { WithMaker } from '../stored-authority.ts'
import { decodeMakerColumn, encodeMaker } from '../stored-authority.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { type Paging, page } from './page.ts'

export type SignalRow = WithMaker<Row<'signals'>>

export async function insertSignal(
  tx: Sql,
  signal: WithMaker<Insertable<Tables['signals']>>,
): Promise<SignalRow> {
  const row = await tx
    .insertInto('signals')
    .values({ ...signal, maker: encodeMaker(signal.maker) })
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'work', { workspaceId: row.workspaceId })
  return decodeMakerColumn(row)
}

export async function findSignal(db: Sql, { id, workspaceId }: Ref): Promise<SignalRow | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('signals')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirst()
    .then((row) => row && decodeMakerColumn(row))
}

export function pendingSignals(
  db: Sql,
  of: { workspaceId: string } & ({ itemId: string } | { conversationId: string }),
): Promise<SignalRow[]> {
  return db
    .selectFrom('signals')
    .selectAll()
    .where((where) => where.and({ ...of, state: 'pending' }))
    .orderBy('createdAt')
    .execute()
    .then((rows) => rows.map(decodeMakerColumn))
}

/** Undefined if the signal had already ended. So if several transactions try, exactly one ends it. */
export async function endSignal(
  tx: Sql,
  { id, workspaceId }: Ref,
  state: 'fired' | 'cancelled',
): Promise<SignalRow | undefined> {
  const row = await tx
    .updateTable('signals')
    .set({ state })
    .where((where) => where.and({ id, workspaceId, state: 'pending' }))
    .returningAll()
    .executeTakeFirst()
  notifyChanged(tx, 'work', { workspaceId })
  return row && decodeMakerColumn(row)
}

export function listSignals(
  db: Sql,
  { id: conversationId, workspaceId }: Ref,
  paging: Paging,
): Promise<List<SignalRow>> {
  const query = db
    .selectFrom('signals')
    .selectAll()
    .where((where) => where.and({ conversationId, workspaceId }))
  return page(query, ['signals', 'createdAt'], paging).then(mapList(decodeMakerColumn))
}
