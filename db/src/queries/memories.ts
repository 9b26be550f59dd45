import type { List, MemoryAudience, MemorySource } from '@turnkeep/contracts'
import type { NotNull, SelectQueryBuilder } from 'kysely'
import { isUuid, type Sql, type Tables } from '../tables.ts'
import { type Paging, page } from './page.ts'
import { type IndexSelection, inSelectedIndexes, type SearchIndexRow } from './search-indexes.ts'

export interface MemoryRow {
  id: string
  text: string
  audience: MemoryAudience
  source: MemorySource
  createdAt: Date
}

function memories(db: Sql): SelectQueryBuilder<Tables, 'items' | 'shelves', MemoryRow> {
  return db
    .selectFrom('items')
    .innerJoin('shelves', 'shelves.id', 'items.shelfId')
    .select(['items.id', 'text', 'audience', 'source', 'createdAt'])
    .where('documentId', 'is', null)
    .$narrowType<{ source: NotNull }>()
}

export async function findMemory(
  db: Sql,
  selection: IndexSelection,
  id: string,
): Promise<MemoryRow | undefined> {
  if (!isUuid(id)) return undefined
  return memories(db).where(inSelectedIndexes(selection)).where('items.id', '=', id).executeTakeFirst()
}

export function findMemoryByHash(
  db: Sql,
  index: SearchIndexRow,
  hash: string,
): Promise<MemoryRow | undefined> {
  return memories(db).where('shelfId', '=', index.id).where('digest', '=', hash).executeTakeFirst()
}

export function listMemories(db: Sql, selection: IndexSelection, paging: Paging): Promise<List<MemoryRow>> {
  return page(memories(db).where(inSelectedIndexes(selection)), ['items', 'createdAt'], paging)
}
