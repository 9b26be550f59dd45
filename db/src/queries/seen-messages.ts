/**
 * The messages that a surface has seen, so that a repeat is dropped, and an edit or a deletion finds its message. A
 * transaction locks a message's row before the message's conversation.
 */
import type { SurfaceMessage } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import type { SurfaceRef } from './surface-tables.ts'

type MessageRef = Pick<SurfaceMessage, 'id' | 'channel'>

const columns = ['conversationId', 'seq', 'editedAt', 'isUnaddressed'] as const
const primaryKey = ['workspaceId', 'surface', 'channel', 'messageId'] as const
export type SeenMessageRow = Pick<Row<'heard'>, (typeof columns)[number]>

function keyOf({ workspaceId, surface }: SurfaceRef, { id: messageId, channel }: MessageRef) {
  return { workspaceId, surface, channel, messageId }
}

export function findSeenMessage(
  db: Sql,
  ref: SurfaceRef,
  message: MessageRef,
  { lock = false }: { lock?: boolean } = {},
): Promise<SeenMessageRow | undefined> {
  return db
    .selectFrom('heard')
    .select(columns)
    .where((where) => where.and(keyOf(ref, message)))
    .$if(lock, (query) => query.forNoKeyUpdate())
    .executeTakeFirst()
}

/** False if the message was seen before. One that an edit left unaddressed is new again with a later edit. */
export async function markMessageSeen(
  tx: Sql,
  ref: SurfaceRef,
  message: MessageRef & Pick<SurfaceMessage, 'editedAt'>,
  { isUnaddressed = false }: { isUnaddressed?: boolean } = {},
): Promise<boolean> {
  const version = { editedAt: message.editedAt ?? null, isUnaddressed }
  const { numInsertedOrUpdatedRows = 0n } = await tx
    .insertInto('heard')
    .values({ ...keyOf(ref, message), ...version })
    .onConflict((conflict) =>
      conflict
        .columns(primaryKey)
        .doUpdateSet(version)
        .where(sql<SqlBool>`heard.is_unaddressed and heard.edited_at <= excluded.edited_at`),
    )
    .executeTakeFirst()
  return numInsertedOrUpdatedRows > 0
}

export async function updateSeenMessage(
  tx: Sql,
  ref: SurfaceRef,
  message: MessageRef,
  patch: Partial<SeenMessageRow>,
): Promise<void> {
  await tx
    .updateTable('heard')
    .set(patch)
    .where((where) => where.and(keyOf(ref, message)))
    .execute()
}

/** Locks the message's row. A message that has yet to arrive, or whose files are still being fetched, is never taken. */
export function markMessageDeleted(tx: Sql, ref: SurfaceRef, message: MessageRef): Promise<SeenMessageRow> {
  return tx
    .insertInto('heard')
    .values(keyOf(ref, message))
    .onConflict((conflict) => conflict.columns(primaryKey).doUpdateSet({ isUnaddressed: false }))
    .returning(columns)
    .executeTakeFirstOrThrow()
}

export async function removeSeenMessages(db: Sql, days: number): Promise<void> {
  await db
    .deleteFrom('heard')
    .where('createdAt', '<', sql<Date>`now() - ${days} * interval '1 day'`)
    .execute()
}
