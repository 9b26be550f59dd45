import { type SqlBool, sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import type { TurnRow } from './turns.ts'

export type LooseChild = Pick<TurnRow, 'id' | 'conversationId' | 'principal' | 'parentId'>

/** The turns of a conversation's children that have not ended, and that nothing waits for. It locks none. */
export function looseChildren(tx: Sql, { id, workspaceId }: Ref): Promise<LooseChild[]> {
  return tx
    .selectFrom('turns')
    .innerJoin('conversations', 'conversations.id', 'turns.conversationId')
    .select(['turns.id', 'turns.conversationId', 'turns.principal', 'turns.parentId'])
    .where((where) => where.and({ 'conversations.parentId': id, 'turns.workspaceId': workspaceId }))
    .where('turns.endedAt', 'is', null)
    .where(sql<SqlBool>`turns.mandate->'origin'->>'kind' = 'delegate-later'`)
    .execute()
}
