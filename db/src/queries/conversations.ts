import { type Insertable, sql } from 'kysely'
import { tell } from '../changes.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { type Reach, within } from './reach.ts'

export type ConversationRow = Row<'conversations'>

/** With `skipLocked`, a conversation that someone else holds is as good as absent. */
export function lockConversation(
  tx: Sql,
  { id, workspaceId }: Ref,
  { skipLocked = false } = {},
): Promise<ConversationRow | undefined> {
  return tx
    .selectFrom('conversations')
    .selectAll()
    .where('id', '=', id)
    .where('workspaceId', '=', workspaceId)
    .where('expired', 'is', false)
    .forNoKeyUpdate()
    .$if(skipLocked, (query) => query.skipLocked())
    .executeTakeFirst()
}

/** Locks the conversation that has this key, making it first if there is none. */
export async function lockOrOpenConversation(
  tx: Sql,
  fresh: Insertable<Tables['conversations']>,
): Promise<ConversationRow> {
  const lock = tx
    .selectFrom('conversations')
    .selectAll()
    .where('workspaceId', '=', fresh.workspaceId)
    .where('key', '=', fresh.key)
    .forNoKeyUpdate()
  const open = tx
    .insertInto('conversations')
    .values(fresh)
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
  return (await lock.executeTakeFirst()) ?? (await open.executeTakeFirst()) ?? lock.executeTakeFirstOrThrow()
}

export async function findConversation(
  db: Sql,
  reach: Reach,
  id: string,
): Promise<ConversationRow | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('conversations')
    .selectAll()
    .where('id', '=', id)
    .where('expired', 'is', false)
    .where(within(reach))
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
  tell(db, 'conversations', row)
  return row
}

/** How far each of these transcripts has come. */
export function readLastSeqs(db: Sql, ids: string[]): Promise<{ id: string; lastSeq: number }[]> {
  return db
    .selectFrom('conversations')
    .select(['id', 'lastSeq'])
    .where((where) => where('id', '=', where.fn.any(where.val(ids))))
    .execute()
}

export type StatePatch = Partial<
  Pick<ConversationRow, 'pins' | 'checkpointSeq' | 'historyAfter' | 'freshAfter'>
>

export async function updateState(tx: Sql, { id, workspaceId }: Ref, patch: StatePatch): Promise<void> {
  await tx
    .updateTable('conversations')
    .set(patch)
    .where('id', '=', id)
    .where('workspaceId', '=', workspaceId)
    .execute()
}
