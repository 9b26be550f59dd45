/** The marks that are stored by themselves. Any other is a column of the row that it describes. */
import { type Mark, mergeMarks, NO_MARK } from '@turnkeep/contracts'
import { sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { compiledWrite } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import type { SurfaceRef } from './surface-tables.ts'

const updateMark = compiledWrite((db, { id, workspaceId, mark }: Ref & { mark: Mark }) =>
  db
    .updateTable('conversations')
    .set({ mark })
    .where((where) => where.and({ id, workspaceId })),
)

export function setConversationMark(tx: Writer, { id, workspaceId }: Ref, mark: Mark): Promise<void> {
  return updateMark(tx, { id, workspaceId, mark })
}

/**
 * Works out the mark of a conversation that 0.1.0 wrote, from its transcript since `/new`, and from those of its parent
 * and its children.
 */
export async function deriveMark(db: Sql, { id, workspaceId }: Ref): Promise<Mark> {
  const { rows } = await sql<{ kind: keyof Mark; source: string }>`
    select distinct kind, source
    from turnkeep.conversations
    join turnkeep.events on conversation_id = conversations.id and (seq > fresh_after or surface = 'heartbeat')
    left join turnkeep.turns on turns.id = turn_id and type = 'message.user'
    cross join lateral (values
      ('outside', 'site:', type = 'tool.result' and data->>'tool' = 'web_fetch'),
      ('outside', 'webhook:', mandate->>'surface' = 'webhook'),
      ('private', 'tool:' || (data->>'tool'), type = 'tool.result' and data->>'tool' <> 'web_fetch'),
      ('private', 'memory', type = 'context.added' and data ? 'memories'),
      ('private', 'knowledge', type = 'context.added' and data ? 'passages'),
      ('private', 'work', type = 'context.added' and data ? 'work'),
      ('private', 'attachment', type = 'message.user' and data ? 'attachments'),
      ('private', 'context', type = 'message.user' and data ? 'context')
    ) as found (kind, source, applies)
    where conversations.workspace_id = ${workspaceId} and applies
      and type in ('tool.result', 'context.added', 'message.user')
      and (conversations.id = ${id} or conversations.parent_id = ${id}
        or conversations.id = (select parent_id from turnkeep.conversations where id = ${id}))
    order by kind, source`.execute(db)
  return mergeMarks(...rows.map(({ kind, source }) => ({ ...NO_MARK, [kind]: [source] })))
}

/** The marks of the conversations that posted these messages on a surface. */
export async function readMarksOfPosts(
  db: Sql,
  { workspaceId, surface }: SurfaceRef,
  messageIds: string[],
): Promise<Mark[]> {
  const { rows } = await sql<{ mark: Mark }>`
    select mark from turnkeep.conversations where mark is not null and id in (
      select conversation_id from turnkeep.deliveries
      where workspace_id = ${workspaceId} and surface = ${surface} and receipts && ${messageIds}::text[])`.execute(
    db,
  )
  return rows.map(({ mark }) => mark)
}

export type Folder = Omit<Row<'folderMarks'>, 'mark'>

export async function readFolderMark(db: Sql, folder: Folder): Promise<Mark> {
  const query = db.selectFrom('folderMarks').select('mark')
  return (await query.where((where) => where.and(folder)).executeTakeFirst())?.mark ?? NO_MARK
}

/** Locks the folder's row, so that of two conversations which write together neither loses its mark. */
export async function addFolderMark(tx: Sql, folder: Folder, added: Mark): Promise<void> {
  const { mark } = await tx
    .insertInto('folderMarks')
    .values({ ...folder, mark: added })
    .onConflict((conflict) =>
      conflict.columns(['workspaceId', 'agent', 'scope']).doUpdateSet({ mark: sql`folder_marks.mark` }),
    )
    .returning('mark')
    .executeTakeFirstOrThrow()
  const merged = mergeMarks(mark, added)
  if (JSON.stringify(merged) === JSON.stringify(mergeMarks(mark))) return
  await tx
    .updateTable('folderMarks')
    .set({ mark: merged })
    .where((where) => where.and(folder))
    .execute()
}
