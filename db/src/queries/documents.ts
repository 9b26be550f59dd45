import type { List } from '@turnkeep/contracts'
import { type SelectQueryBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Row, type Sql, type Tables } from '../tables.ts'
import { type Paging, page } from './page.ts'
import { inWorkspace } from './reach.ts'
import type { ShelfRow } from './shelves.ts'

export interface DocumentView extends Row<'documents'> {
  collection: string
  progress: { passages: number; embedded: number; error: string | null }
}

export interface DocumentReach {
  /** Null is every workspace. */
  workspaceId: string | null
  collections: readonly string[] | 'all'
}

/** Its progress is that of `model`. */
function documents(
  db: Sql,
  { workspaceId, collections }: DocumentReach,
  model: string | null,
): SelectQueryBuilder<Tables, 'documents' | 'shelves', DocumentView> {
  const progress = sql<DocumentView['progress']>`(
    select jsonb_build_object(
      'passages', count(*),
      'embedded', count(*) filter (where embedded_by = ${model} and embed_error is null),
      'error', min(embed_error) filter (where embedded_by = ${model}))
    from turnkeep.items where document_id = documents.id)`
  return db
    .selectFrom('documents')
    .innerJoin('shelves', 'shelves.id', 'documents.shelfId')
    .selectAll('documents')
    .select(['shelves.name as collection', progress.as('progress')])
    .where(inWorkspace('documents', workspaceId))
    .where(collections === 'all' ? sql<SqlBool>`true` : sql<SqlBool>`shelves.name = any(${collections})`)
}

export async function findDocument(
  db: Sql,
  reach: DocumentReach,
  model: string | null,
  id: string,
): Promise<DocumentView | undefined> {
  return isUuid(id)
    ? documents(db, reach, model).where('documents.id', '=', id).executeTakeFirst()
    : undefined
}

export function listDocuments(
  db: Sql,
  reach: DocumentReach,
  model: string | null,
  paging: Paging,
): Promise<List<DocumentView>> {
  return page(documents(db, reach, model), ['documents', 'updatedAt'], paging)
}

/** Gives its id, which a document of that name keeps. */
export async function putDocument(
  tx: Sql,
  shelf: ShelfRow,
  name: string,
  characters: number,
): Promise<string> {
  const { id } = await tx
    .insertInto('documents')
    .values({ workspaceId: shelf.workspaceId, shelfId: shelf.id, name, characters })
    .onConflict((conflict) =>
      conflict.columns(['shelfId', 'name']).doUpdateSet({ characters, updatedAt: sql`now()` }),
    )
    .returning('id')
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'knowledge', { workspaceId: shelf.workspaceId, shared: true })
  return id
}

export function readPassages(
  tx: Sql,
  documentId: string,
): Promise<Pick<Row<'items'>, 'id' | 'digest' | 'embedError'>[]> {
  return tx
    .selectFrom('items')
    .select(['id', 'digest', 'embedError'])
    .where('documentId', '=', documentId)
    .execute()
}

/** Its passages must have gone first. False if it was gone already. */
export async function deleteDocument(tx: Sql, id: string): Promise<boolean> {
  return (await tx.deleteFrom('documents').where('id', '=', id).returning('id').execute()).length > 0
}
