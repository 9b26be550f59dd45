/** A cursor for each of a surface's places (channels, threads and DMs). No message up to the cursor was missed. */
import type { SurfaceMessage } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Row, Sql } from '../tables.ts'
import type { SurfaceRef } from './surface-tables.ts'

type Message = Pick<SurfaceMessage, 'id' | 'channel' | 'thread' | 'isDirect' | 'at'>

/** The message's thread, if an agent has joined it. `firstAt` is when it joined. */
export async function findThread(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  { channel, thread }: Message,
): Promise<PlaceRow | undefined> {
  if (!thread) return undefined
  return db
    .selectFrom('places')
    .selectAll()
    .where((where) => where.and({ workspaceId, surface, channel, thread }))
    .executeTakeFirst()
}

/** Does nothing in a thread that no agent has joined. */
export async function noteBotPost(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  { channel, thread, at }: Message,
): Promise<void> {
  if (!thread) return
  await db
    .updateTable('places')
    .set({ botPostAt: sql`greatest(bot_post_at, ${at})` })
    .where((where) => where.and({ workspaceId, surface, channel, thread }))
    .execute()
}

/** Forgets the thread in which this message is the only one that an agent was given. */
export async function leaveThreadJoinedBy(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  { id: latest, channel }: Pick<Message, 'id' | 'channel'>,
): Promise<void> {
  await db
    .deleteFrom('places')
    .where((where) => where.and({ workspaceId, surface, channel, latest }))
    .where(sql<SqlBool>`thread <> '' and first_at = latest_at`)
    .execute()
}

/**
 * Records the latest message of a place. A channel's first message becomes its cursor only if no gap can lie before
 * it. A thread's first message is the one with which the agent joins the thread.
 */
export async function notePlace(
  db: Writer,
  { workspaceId, surface }: SurfaceRef,
  { id, channel, thread = '', isDirect, at }: Message,
): Promise<void> {
  const cursor = sql<string | null>`case when ${thread !== ''} or not exists (
    select from turnkeep.listeners
    where workspace_id = ${workspaceId} and surface = ${surface} and in_step_at < now() - interval '5 s'
  ) then ${id} end`
  await write(db, (db) =>
    db
      .insertInto('places')
      .values({
        workspaceId,
        surface,
        channel,
        thread,
        isDirect,
        cursor,
        latest: id,
        latestAt: at,
        firstAt: at,
      })
      .onConflict((conflict) =>
        conflict
          .columns(['workspaceId', 'surface', 'channel', 'thread'])
          .doUpdateSet({ latest: id, latestAt: at, updatedAt: sql`now()` })
          .where('places.latestAt', '<=', at),
      ),
  )
}

/** Call this only while the listener has caught up. The lag leaves time for a message that another has overtaken. */
export async function advanceCursors(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  lagMs: number,
): Promise<void> {
  await db
    .updateTable('places')
    .set({ cursor: sql`latest` })
    .where((where) => where.and({ workspaceId, surface }))
    .where(sql<SqlBool>`cursor is distinct from latest and updated_at < now() - ${lagMs} * interval '1 ms'`)
    .execute()
}

export type PlaceRow = Row<'places'>

/** Every channel, and the `limit` most recently active threads and DMs. */
export async function recentPlaces(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  limit: number,
): Promise<PlaceRow[]> {
  const places = db
    .selectFrom('places')
    .selectAll()
    .where((where) => where.and({ workspaceId, surface }))
    .orderBy('updatedAt', 'desc')
    .limit(limit)
  const isChannel = sql<SqlBool>`(thread = '' and not is_direct)`
  return [
    ...(await places.where(isChannel).execute()),
    ...(await places.where(sql<SqlBool>`not ${isChannel}`).execute()),
  ]
}

export async function forgetPlaces(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('places')
    .where('updatedAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .execute()
}

/** Among the conversations with this audience that this principal opened, the one that was last active. */
export function lastConversationOf(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  { audience, openedBy }: Pick<Row<'conversations'>, 'audience' | 'openedBy'>,
): Promise<Pick<Row<'conversations'>, 'id' | 'thread'> | undefined> {
  return db
    .selectFrom('conversations')
    .select(['id', 'thread'])
    .where((where) => where.and({ workspaceId, surface, audience, openedBy, parentId: null }))
    .where('thread', 'is not', null)
    .orderBy('updatedAt', 'desc')
    .limit(1)
    .executeTakeFirst()
}
