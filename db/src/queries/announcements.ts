/** Queries for the deliveries that announce approvals and alerts on surfaces. */
import type { Route } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import type { AlertRow } from './alerts.ts'
import type { SurfaceRef } from './surface-tables.ts'

/**
 * Queues an edit for each of the approval's cards, once for each `change`. The caller has locked the approval's
 * conversation.
 */
export async function updateCards(tx: Writer, { id, workspaceId }: Ref, change: string): Promise<void> {
  await write(
    tx,
    () => sql`
    insert into turnkeep.deliveries
      (workspace_id, key, line, conversation_id, turn_id, agent, surface, address, kind, text, approval_id, edits)
    select workspace_id, key || ' ' || ${change}, line, conversation_id, turn_id, agent, surface, address, kind, '', approval_id, id
    from turnkeep.deliveries
    where approval_id = ${id} and workspace_id = ${workspaceId} and kind = 'approval' and edits is null
    on conflict do nothing`,
  )
}

/**
 * Where the requester of a call can be reached: the chat of the topmost turn that led to it. For a board task's
 * run, it is the latest chat in the conversation at the root of its tree (`homeId`).
 */
export async function routeToRequester(
  db: Sql,
  {
    workspaceId,
    turnId,
    ancestors,
    homeId,
  }: Pick<Row<'approvals'>, 'workspaceId' | 'turnId' | 'ancestors' | 'homeId'>,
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

/**
 * The last day's open alerts that have no delivery to this surface yet. An alert about the dead letter of another
 * alert is left out, or each failure would cause the next.
 */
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
