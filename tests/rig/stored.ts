import { type DatabaseLocation, openDatabase } from '@turnkeep/db'
import { expect } from 'vitest'
import { asQueryable } from '../../db/src/catalogue.ts'

/** Runs SQL on either database. No node may be running on an embedded one. */
export async function withSql<T>(
  location: DatabaseLocation,
  work: (run: (text: string) => Promise<object[]>) => Promise<T>,
) {
  const database = await openDatabase(location, expect.unreachable)
  const { query } = asQueryable(database.sql)
  /** Statements end with a semicolon at the end of a line. It gives the last one's rows. */
  async function run(text: string) {
    let rows: object[] = []
    for (const statement of text.split(/;\n/)) ({ rows } = await query(statement))
    return rows
  }
  return work(run).finally(database.close)
}

/** The columns, of any type and in any table, the queue's too, that hold this text. */
export const columnsWith = (location: DatabaseLocation, marker: string) =>
  withSql(location, async (run) => {
    const columns =
      await run(`select format('%I.%I', table_schema, table_name) as source, table_name, column_name, data_type
      from information_schema.columns where table_schema like 'turnkeep%'`)
    const searches = columns.map(({ source, tableName, columnName, dataType }) => {
      const text = dataType === 'bytea' ? `encode("${columnName}", 'escape')` : `"${columnName}"::text`
      return `select distinct '${tableName}.${columnName}' as name from ${source} where ${text} ilike '%${marker}%'`
    })
    return (await run(searches.join(' union all '))).map(({ name }) => name).sort()
  })
