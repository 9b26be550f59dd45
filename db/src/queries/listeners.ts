/** One gateway listens to each surface. Its lease lasts for as long as its node's row exists. */
import type { SurfaceHealth } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import type { SurfaceRef } from './surface-tables.ts'

export type Listener = SurfaceRef & { nodeId: string }
type Health = Pick<SurfaceHealth, 'status' | 'detail'>

const ownerIsAlive = sql<SqlBool>`exists (select from turnkeep.nodes where id = listeners.node_id)`

/** Takes or renews the lease, and records the surface's health. False if another living node has the lease. */
export async function renewListenerLease(
  db: Sql,
  { workspaceId, surface, nodeId }: Listener,
  { status, detail, isCaughtUp }: Health & { isCaughtUp: boolean },
): Promise<boolean> {
  // The `not exists` check keeps a gateway that only stands by from writing anything.
  const { rows } = await sql`
    insert into turnkeep.listeners (workspace_id, surface, node_id, status, detail)
    select ${workspaceId}, ${surface}, id, ${status}, ${detail} from turnkeep.nodes
    where id = ${nodeId} and not exists (
      select from turnkeep.listeners
      where workspace_id = ${workspaceId} and surface = ${surface} and node_id <> ${nodeId} and ${ownerIsAlive})
    on conflict (workspace_id, surface) do update
    set node_id = excluded.node_id, status = excluded.status, detail = excluded.detail,
      in_step_at = case when ${isCaughtUp} and listeners.node_id = ${nodeId} then now() else listeners.in_step_at end
    where listeners.node_id = ${nodeId} or not ${ownerIsAlive}
    returning true`.execute(db)
  return rows.length > 0
}

/** Gives up the lease of a node that stays alive, so that another node can take it. */
export async function releaseListener(db: Sql, { workspaceId, surface, nodeId }: Listener): Promise<void> {
  await db
    .updateTable('listeners')
    .set({ nodeId: null })
    .where((where) => where.and({ workspaceId, surface, nodeId }))
    .execute()
}

export function findListener(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
): Promise<Row<'listeners'> | undefined> {
  return db
    .selectFrom('listeners')
    .selectAll()
    .where((where) => where.and({ workspaceId, surface }))
    .executeTakeFirst()
}

/** False if this node does not listen. */
export async function writeListenerState(
  db: Sql,
  { workspaceId, surface, nodeId }: Listener,
  state: unknown,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('listeners')
    .set({ state: sql`${toJson(state ?? null)}::jsonb` })
    .where((where) => where.and({ workspaceId, surface, nodeId }))
    .executeTakeFirst()
  return numUpdatedRows > 0
}

export interface StoredHealth extends Pick<SurfaceHealth, 'pending' | 'dead'> {
  /** Undefined if no living node listens. */
  listener: (Health & { nodeId: string }) | undefined
}

export async function readSurfaceHealth(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
): Promise<StoredHealth> {
  const listener = await db
    .selectFrom('listeners')
    .select(['status', 'detail', 'nodeId'])
    .where((where) => where.and({ workspaceId, surface }))
    .where(ownerIsAlive)
    .$narrowType<{ nodeId: string }>()
    .executeTakeFirst()
  const count = (status: string) => sql<number>`(count(*) filter (where status = ${status}))::int`
  const counts = await db
    .selectFrom('deliveries')
    .select([count('pending').as('pending'), count('dead').as('dead')])
    .where((where) => where.and({ workspaceId, surface }))
    .where(sql<SqlBool>`status in ('pending', 'dead')`)
    .executeTakeFirstOrThrow()
  return { listener, ...counts }
}
