/** The deliveries that tell of approvals and alerts. */
import type { Route } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import type { AlertRow } from './alerts.ts'
import type { SurfaceRef } from './surface-tables.ts'

/** Puts an edit behind each of the approval's cards. The caller holds the lock of the approval's conversation. */
export async function updateCards(tx: Writer, { id, workspaceId }: Ref): Promise<void> {
  await write(
    tx,
    () => sql`
    insert into turnkeep.deliveries
      (workspace_id, key, line, conversation_id, turn_id, agent, surface, address, kind, text, approval_id, edits)
    select workspace_id, key || ' closed', line, conversation_id, turn_id, agent, surface, address, kind, '', approval_id, id
    from turnkeep.deliveries
    where approval_id = ${id} and workspace_id = ${workspaceId} and kind = 'approval' and edits is null
    on conflict do nothing`,
  )
}

/** The route of the turn at the top of an approval's tree or, for a task's run, of the last chat at its home. */
export async function routeToRequester(
  db: Sql,
  { workspaceId, turnId, ancestors, homeId }: Row<'approvals'>,
): Promise<{ route: Route; conversationId: string } | undefined> {
  const chats = db
    .selectFrom('turns')
    .select(['route', 'conversationId'])
    .where('workspaceId', '=', workspaceId)
    .where(sql<SqlBool>`route @> '{"chat": true}'`)
  const top = await chats.where('id', '=', ancestors[0] ?? turnId).executeTakeFirst()
  if (top || homeId === null) return top
  return chats.where('conversationId', '=', homeId).orderBy('firstSeq', 'desc').limit(1).executeTakeFirst()
}

/** A day's open alerts that this surface has no delivery for. An alert's own dead letter would go round for ever. */
export function unpostedAlerts(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  limit: number,
): Promise<AlertRow[]> {
  return db
    .selectFrom('alerts')
    .selectAll()
    .where((where) => where.and({ workspaceId, closedAt: null }))
    .where(sql<SqlBool>`created_at > now() - interval '1 day'
      and not exists (
        select from turnkeep.deliveries
        where workspace_id = alerts.workspace_id and key = 'alert ' || alerts.id || ' ' || ${surface})
      and not exists (
        select from turnkeep.deliveries
        where id = case when alerts.kind = 'dead_letter' then alerts.target::uuid end and kind = 'alert')`)
    .orderBy('createdAt')
    .limit(limit)
    .execute()
}
