import { type SqlBool, sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import type { TurnRow } from './turns.ts'

export type ChildTurn = Pick<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'mandate' | 'endedAt'>

export function childTurns(tx: Sql, { id: parentId, workspaceId }: Ref): Promise<ChildTurn[]> {
  return tx
    .selectFrom('turns')
    .select(['id', 'workspaceId', 'conversationId', 'mandate', 'endedAt'])
    .where((where) => where.and({ parentId, workspaceId }))
    .execute()
}

/** It takes no lock: a cancel that has committed is all that it has to see. */
export async function isAnyCancelled(tx: Sql, workspaceId: string, turnIds: string[]): Promise<boolean> {
  const query = tx
    .selectFrom('turns')
    .select('id')
    .where((where) => where.and({ workspaceId, status: 'cancelled' }))
  return (await query.where(sql<SqlBool>`id = any(${turnIds})`).executeTakeFirst()) !== undefined
}

export async function changeAgent(tx: Sql, { id, workspaceId }: Ref, agent: string): Promise<void> {
  await tx
    .updateTable('conversations')
    .set({ agent })
    .where((where) => where.and({ id, workspaceId }))
    .execute()
}
