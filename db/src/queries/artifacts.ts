import type { List } from '@turnkeep/contracts'
import { type Insertable, sql } from 'kysely'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type ArtifactRow = Row<'artifacts'>
type Origins = readonly ArtifactRow['origin'][]

export async function insertArtifact(tx: Sql, artifact: Insertable<Tables['artifacts']>): Promise<void> {
  await tx.insertInto('artifacts').values(artifact).execute()
}

export async function findArtifact(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<(ArtifactRow & Pick<Row<'conversations'>, 'audience'>) | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('artifacts')
    .innerJoin('conversations', 'conversations.id', 'artifacts.conversationId')
    .selectAll('artifacts')
    .select('conversations.audience')
    .where('artifacts.id', '=', id)
    .where('expired', '=', false)
    .where(visibleRows(visibility, 'conversations'))
    .executeTakeFirst()
}

export function listArtifacts(
  db: Sql,
  { id: conversationId, workspaceId }: Ref,
  origins: Origins,
  paging: Paging,
): Promise<List<Omit<ArtifactRow, 'data' | 'mark'>>> {
  const query = db
    .selectFrom('artifacts')
    .select(['id', 'workspaceId', 'conversationId', 'origin', 'name', 'mediaType', 'bytes', 'createdAt'])
    .where((where) => where.and({ conversationId, workspaceId }))
    .where('origin', 'in', origins)
  return page(query, ['artifacts', 'createdAt'], paging)
}

/**
 * The ids of the newest files that a turn's tools returned, oldest first. Files named `overflowName`, which contain
 * the rest of a long result, are left out.
 */
export async function filesOfTurn(
  db: Sql,
  { id, workspaceId }: Ref,
  overflowName: string,
  limit: number,
): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    select artifacts.id from turnkeep.actions
    join turnkeep.events on events.conversation_id = actions.conversation_id and events.seq = actions.result_seq
    cross join jsonb_array_elements(events.data->'artifacts') with ordinality as listed (ref, place)
    join turnkeep.artifacts on artifacts.id = (listed.ref->>'id')::uuid
    where actions.turn_id = ${id} and actions.workspace_id = ${workspaceId} and actions.status = 'succeeded'
      and artifacts.origin = 'result' and artifacts.name <> ${overflowName} and artifacts.bytes > 0
    order by events.seq desc, listed.place desc limit ${limit}`.execute(db)
  return rows.map((row) => row.id).reverse()
}
