import type { Audience, List } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { compiledWrite, write } from '../sql.ts'
import type { Row, Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type AuditRow = Row<'audit'>
export type NewAuditEntry = Omit<AuditRow, 'id' | 'createdAt'>

export async function insertAudit(db: Writer, entry: NewAuditEntry): Promise<void> {
  await write(db, (db) => db.insertInto('audit').values(entry))
  notifyChanged(db, 'audit', { workspaceId: entry.workspaceId, shared: true })
}

/** For reads, which come in bursts: the same actor, operation and target are recorded once in ten minutes. */
export const insertAuditUnlessRecent: (db: Writer, entry: NewAuditEntry) => Promise<void> = compiledWrite(
  (_, { workspaceId, actor, what, target, detail }: NewAuditEntry) => sql`
    insert into turnkeep.audit (workspace_id, actor, what, target, detail)
    select ${workspaceId}, ${actor}::jsonb, ${what}, ${target}, ${detail}::jsonb
    where not exists (
      select from turnkeep.audit
      where workspace_id = ${workspaceId} and target = ${target} and what = ${what} and actor = ${actor}::jsonb
        and created_at > now() - interval '10 minutes')`,
)

/** Like `insertAuditUnlessRecent`, for each of these conversations that is private to someone other than `own`. */
export async function insertAuditOfPrivate(
  db: Sql,
  { actor, what }: Pick<NewAuditEntry, 'actor' | 'what'>,
  conversationIds: readonly string[],
  own: Audience | null,
): Promise<void> {
  await sql`
    insert into turnkeep.audit (workspace_id, actor, what, target, detail)
    select workspace_id, ${actor}::jsonb, ${what}, id::text, jsonb_build_object('audience', audience)
    from turnkeep.conversations
    where id = any(${conversationIds}::uuid[]) and starts_with(audience, 'person:')
      and audience is distinct from ${own}::text
      and not exists (
        select from turnkeep.audit
        where audit.workspace_id = conversations.workspace_id and target = conversations.id::text
          and what = ${what} and actor = ${actor}::jsonb
          and audit.created_at > now() - interval '10 minutes')`.execute(db)
}

export function listAudit(
  db: Sql,
  workspaceId: string | null,
  { what = '', ...paging }: Paging & { what?: string | undefined },
): Promise<List<AuditRow>> {
  const query = db
    .selectFrom('audit')
    .selectAll()
    .where(inWorkspace('audit', workspaceId))
    .where(sql<SqlBool>`starts_with(what, ${what})`)
  return page(query, ['audit', 'createdAt'], paging)
}
