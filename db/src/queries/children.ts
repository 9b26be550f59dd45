import { decodeTerms } from '../stored-authority.ts'
import type { Ref, Sql } from '../tables.ts'
import type { TurnRow } from './turns.ts'

export async function childTurns(tx: Sql, { id: parentId, workspaceId }: Ref): Promise<TurnRow[]> {
  const rows = await tx
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and({ parentId, workspaceId }))
    .execute()
  return rows.map(decodeTerms)
}

/** The open turns of a conversation's children, oldest first. Runs of tasks are among them. It locks none. */
export async function openChildTurns(db: Sql, { id, workspaceId }: Ref): Promise<TurnRow[]> {
  const rows = await db
    .selectFrom('turns')
    .innerJoin('conversations', 'conversations.id', 'turns.conversationId')
    .selectAll('turns')
    .where((where) => where.and({ 'conversations.parentId': id, 'turns.workspaceId': workspaceId }))
    .where('turns.endedAt', 'is', null)
    .orderBy('turns.createdAt')
    .execute()
  return rows.map(decodeTerms)
}
