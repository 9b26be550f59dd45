import type { List } from '@turnkeep/contracts'
import { type SelectQueryBuilder, type SqlBool, sql } from 'kysely'
import { isUuid } from '../tables.ts'

export interface Paging {
  cursor?: string | undefined
  limit: number
}

export class BadCursorError extends Error {
  override readonly name = 'BadCursorError'
}

export function readCursor(cursor: string, isTime: boolean): [Date | number, string] {
  const [, position, id = ''] = /^(\d{1,13})_(.+)$/.exec(cursor) ?? []
  if (!isUuid(id) || (!isTime && Number(position) >= 2 ** 31)) throw new BadCursorError()
  return [isTime ? new Date(Number(position)) : Number(position), id]
}

/** One page of `query`, in descending order of a column of `table`. A column whose name ends in `At` is a time. */
export async function page<
  DB,
  TB extends keyof DB,
  K extends string,
  O extends { id: string } & Record<K, Date | number>,
>(
  query: SelectQueryBuilder<DB, TB, O>,
  [table, column]: [TB & string, K],
  { cursor, limit }: Paging,
): Promise<List<O>> {
  const [key, id] = [sql.ref(`${table}.${column}`), sql.ref(`${table}.id`)]
  const before = cursor === undefined ? undefined : readCursor(cursor, column.endsWith('At'))
  const rest = before ? query.where(sql<SqlBool>`(${key}, ${id}) < (${before[0]}, ${before[1]})`) : query
  const rows = await rest
    .orderBy(key, 'desc')
    .orderBy(id, 'desc')
    .limit(limit + 1)
    .execute()
  const items = rows.slice(0, limit)
  const last = items.at(-1)
  return { items, next: last && rows.length > limit ? `${Number(last[column])}_${last.id}` : null }
}
