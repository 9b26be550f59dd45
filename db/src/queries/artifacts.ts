import type { List } from '@turnkeep/contracts'
import type { Insertable } from 'kysely'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { type Paging, page } from './page.ts'
import { type Reach, within } from './reach.ts'

export type ArtifactRow = Row<'artifacts'>
type Origins = readonly ArtifactRow['origin'][]

export async function insertArtifact(tx: Sql, artifact: Insertable<Tables['artifacts']>): Promise<void> {
  await tx.insertInto('artifacts').values(artifact).execute()
}

export async function findArtifact(
  db: Sql,
  reach: Reach,
  id: string,
): Promise<(ArtifactRow & Pick<Row<'conversations'>, 'audience'>) | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('artifacts')
    .innerJoin('conversations', 'conversations.id', 'artifacts.conversationId')
    .selectAll('artifacts')
    .select('conversations.audience')
    .where('artifacts.id', '=', id)
    .where(within(reach))
    .executeTakeFirst()
}

export function listArtifacts(
  db: Sql,
  { id: conversationId, workspaceId }: Ref,
  origins: Origins,
  paging: Paging,
): Promise<List<Omit<ArtifactRow, 'data'>>> {
  const query = db
    .selectFrom('artifacts')
    .select(['id', 'workspaceId', 'conversationId', 'origin', 'name', 'mediaType', 'bytes', 'createdAt'])
    .where((where) => where.and({ conversationId, workspaceId }))
    .where('origin', 'in', origins)
  return page(query, ['artifacts', 'createdAt'], paging)
}
