import { NO_MARK } from '@turnkeep/contracts'
import { type Insertable, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { compiled, write } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'

export type ConversationRow = Row<'conversations'>

const lockById = compiled((tx, { id, workspaceId, skipLocked }: Ref & { skipLocked: boolean }) =>
  tx
    .selectFrom('conversations')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .forNoKeyUpdate()
    .$if(skipLocked, (query) => query.skipLocked()),
)

/** With `skipLocked`, a conversation that another transaction has locked gives undefined. */
export async function lockConversation(
  tx: Sql,
  { id, workspaceId }: Ref,
  { skipLocked = false } = {},
): Promise<ConversationRow | undefined> {
  const [row] = await lockById(tx, { id, workspaceId, skipLocked })
  return row?.expired ? undefined : row
}

export type NewConversation = Pick<
  Insertable<Tables['conversations']>,
  | 'id'
  | 'workspaceId'
  | 'key'
  | 'agent'
  | 'surface'
  | 'issuer'
  | 'openedBy'
  | 'audience'
  | 'thread'
  | 'title'
  | 'parentId'
  | 'homeId'
>

const upsert = compiled((tx, fresh: NewConversation) =>
  tx
    .insertInto('conversations')
    .values({ ...fresh, mark: NO_MARK })
    // This update changes no column of a unique index, so it takes the same row lock as `lockConversation`.
    .onConflict((conflict) => conflict.columns(['workspaceId', 'key']).doUpdateSet({ expired: false }))
    .returning('id'),
)

/** Inserts the conversation unless one with its key exists. Returns the id of the new or the existing one. */
export async function ensureConversation(tx: Sql, fresh: NewConversation): Promise<string> {
  return (await upsert(tx, fresh))[0]?.id ?? fresh.id
}

export async function findConversation(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<ConversationRow | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('conversations')
    .selectAll()
    .where('id', '=', id)
    .where('expired', 'is', false)
    .where(visibleRows(visibility, 'conversations'))
    .executeTakeFirst()
}

export async function updateConversation(
  db: Sql,
  { id, workspaceId }: Ref,
  changes: { title?: string | null | undefined; archived?: boolean | undefined },
): Promise<ConversationRow> {
  const row = await db
    .updateTable('conversations')
    .set({ updatedAt: sql`now()`, ...changes })
    .where('id', '=', id)
    .where('workspaceId', '=', workspaceId)
    .returningAll()
    .executeTakeFirstOrThrow()
  notifyChanged(db, 'conversations', row)
  return row
}

/** The number of the last event in each of these conversations. */
export function readLastSeqs(db: Sql, ids: string[]): Promise<{ id: string; lastSeq: number }[]> {
  return db
    .selectFrom('conversations')
    .select(['id', 'lastSeq'])
    .where((where) => where('id', '=', where.fn.any(where.val(ids))))
    .execute()
}

export type StatePatch = Partial<
  Pick<ConversationRow, 'pins' | 'checkpointSeq' | 'historyAfter' | 'freshAfter' | 'untold'>
>

export async function updateState(tx: Writer, { id, workspaceId }: Ref, patch: StatePatch): Promise<void> {
  await write(tx, (db) =>
    db.updateTable('conversations').set(patch).where('id', '=', id).where('workspaceId', '=', workspaceId),
  )
}

export async function changeAgent(tx: Writer, { id, workspaceId }: Ref, agent: string): Promise<void> {
  await write(tx, (db) =>
    db
      .updateTable('conversations')
      .set({ agent })
      .where((where) => where.and({ id, workspaceId })),
  )
}
