import { type SqlBool, sql } from 'kysely'
import { decodeTerms } from '../stored-authority.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import type { TurnRow } from './turns.ts'

export async function childTurns(tx: Sql, { id: parentId, workspaceId }: Ref): Promise<TurnRow[]> {
  const rows = await tx
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and({ parentId, workspaceId }))
    .execute()
  return rows.map(decodeTerms)
}

export type BackgroundChild = Pick<Row<'turns'>, 'id' | 'conversationId' | 'principal' | 'parentId'>

/** The open turns of a conversation's children that were delegated with `wait: false`. It locks none of them. */
export function backgroundChildren(tx: Sql, { id, workspaceId }: Ref): Promise<BackgroundChild[]> {
  return tx
    .selectFrom('turns')
    .innerJoin('conversations', 'conversations.id', 'turns.conversationId')
    .select(['turns.id', 'turns.conversationId', 'turns.principal', 'turns.parentId'])
    .where((where) => where.and({ 'conversations.parentId': id, 'turns.workspaceId': workspaceId }))
    .where('turns.endedAt', 'is', null)
    .where(sql<SqlBool>`turns.mandate->'origin'->>'kind' = 'delegate-later'`)
    .execute()
}
