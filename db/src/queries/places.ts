/**
 * The messages that a surface has seen, and a cursor for each of its places (channels, threads and DMs). No message
 * up to the cursor was missed.
 */
import type { SurfaceMessage } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Row, Sql } from '../tables.ts'
import type { SurfaceRef } from './surface-tables.ts'

type Message = Pick<SurfaceMessage, 'id' | 'channel' | 'thread' | 'isDirect' | 'at'>

/** `joinedAt` is the time of the message with which an agent joined this message's thread. */
export async function findSeenMessage(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  { id, channel, thread }: Message,
): Promise<{ isSeen: boolean; joinedAt: Date | null }> {
  const here = sql`workspace_id = ${workspaceId} and surface = ${surface} and channel = ${channel}`
  return db
    .selectNoFrom([
      sql<boolean>`exists (select from turnkeep.heard where ${here} and message_id = ${id})`.as('isSeen'),
      sql<Date | null>`(select first_at from turnkeep.places where ${here} and thread = ${thread ?? null})`.as(
        'joinedAt',
      ),
    ])
    .executeTakeFirstOrThrow()
}

/** False if the message was seen before. */
export async function markMessageSeen(
  tx: Sql,
  { workspaceId, surface }: SurfaceRef,
  { id: messageId, channel }: Message,
): Promise<boolean> {
  const { numInsertedOrUpdatedRows = 0n } = await tx
    .insertInto('heard')
    .values({ workspaceId, surface, channel, messageId })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst()
  return numInsertedOrUpdatedRows > 0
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

export async function removeSeenMessages(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('heard')
    .where('createdAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .execute()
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
