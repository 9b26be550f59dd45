import type { List } from '@turnkeep/contracts'
import { type SelectQueryBuilder, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type Paging, page } from './page.ts'
import type { SearchIndexRow } from './search-indexes.ts'

export interface DocumentView extends Row<'documents'> {
  collection: string
  progress: { passages: number; embedded: number; error: string | null }
}

/** Selects the visible documents, each with how far `model` has embedded it. */
function documents(
  db: Sql,
  visibility: Visibility,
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
    .where(visibleRows(visibility, 'documents', { collection: sql.ref('shelves.name') }))
}

export async function findDocument(
  db: Sql,
  visibility: Visibility,
  model: string | null,
  id: string,
): Promise<DocumentView | undefined> {
  return isUuid(id)
    ? documents(db, visibility, model).where('documents.id', '=', id).executeTakeFirst()
    : undefined
}

export function listDocuments(
  db: Sql,
  visibility: Visibility,
  model: string | null,
  paging: Paging,
): Promise<List<DocumentView>> {
  return page(documents(db, visibility, model), ['documents', 'updatedAt'], paging)
}

/** Inserts or updates the document and returns its id. A document that has this name already keeps its id. */
export async function putDocument(
  tx: Sql,
  index: SearchIndexRow,
  name: string,
  characters: number,
): Promise<string> {
  const { id } = await tx
    .insertInto('documents')
    .values({ workspaceId: index.workspaceId, shelfId: index.id, name, characters })
    .onConflict((conflict) =>
      conflict.columns(['shelfId', 'name']).doUpdateSet({ characters, updatedAt: sql`now()` }),
    )
    .returning('id')
    .executeTakeFirstOrThrow()
  notifyChanged(tx, 'knowledge', { workspaceId: index.workspaceId, shared: true })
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

/** The caller must have deleted the document's passages. False if the document was already gone. */
export async function deleteDocument(tx: Sql, id: string): Promise<boolean> {
  return (await tx.deleteFrom('documents').where('id', '=', id).returning('id').execute()).length > 0
}
