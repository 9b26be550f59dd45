/** One gateway listens to each surface. Its lease is its node's. */
import type { SurfaceHealth } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import type { SurfaceRef } from './surface-tables.ts'

export type Listener = SurfaceRef & { nodeId: string }
type Health = Pick<SurfaceHealth, 'status' | 'detail'>

const holderLives = sql<SqlBool>`exists (select from turnkeep.nodes where id = listeners.node_id)`

/** Takes the surface if nobody living has it, and records its health. False if another node has it. */
export async function renewListenerLease(
  db: Sql,
  { workspaceId, surface, nodeId }: Listener,
  { status, detail, isInStep }: Health & { isInStep: boolean },
): Promise<boolean> {
  // The search comes first, so that a gateway that stands by writes nothing.
  const { rows } = await sql`
    insert into turnkeep.listeners (workspace_id, surface, node_id, status, detail)
    select ${workspaceId}, ${surface}, id, ${status}, ${detail} from turnkeep.nodes
    where id = ${nodeId} and not exists (
      select from turnkeep.listeners
      where workspace_id = ${workspaceId} and surface = ${surface} and node_id <> ${nodeId} and ${holderLives})
    on conflict (workspace_id, surface) do update
    set node_id = excluded.node_id, status = excluded.status, detail = excluded.detail,
      in_step_at = case when ${isInStep} and listeners.node_id = ${nodeId} then now() else listeners.in_step_at end
    where listeners.node_id = ${nodeId} or not ${holderLives}
    returning true`.execute(db)
  return rows.length > 0
}

/** For a node that lives on without the surface, so that another can take it. */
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
    .where(holderLives)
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
