/** Removes a person's name from every stored principal. Principals are in many tables, so every jsonb column is searched. */
import { ERASED } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { asQueryable, readTables } from '../catalogue.ts'
import type { Ref, Sql } from '../tables.ts'

/** Pages of 8 kB that one statement goes through. */
const PAGES_PER_STATEMENT = 500

const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`

/**
 * Matches a principal in jsonb's text form, where keys are sorted by length and then by name. A new field of `Principal`
 * that sorts between `user` and `displayName` must be added here. Text inside a string cannot match, as its quotes are escaped.
 */
const patternOf = (id: string): string =>
  String.raw`"user": ${JSON_STRING}(?:, "groups": \[(?:${JSON_STRING}(?:, )?)*\])?(, "issuer": ${JSON_STRING}, "personId": "${id}")(?:, "displayName": ${JSON_STRING})?`

/** Leaves the person's id, issuer and role. It needs no transaction: each statement commits by itself. */
export async function blankPrincipals(db: Sql, { id }: Ref): Promise<void> {
  const catalogue = asQueryable(db)
  const jobs = (await readTables(catalogue, 'turnkeep_queue')).filter(({ name }) => name.endsWith('.job'))
  for (const { name, columns } of [...(await readTables(catalogue)), ...jobs]) {
    const { rows } = await sql<{ pages: number }>`
      select (coalesce(max(pg_relation_size(relid)), pg_relation_size(${name}::text::regclass)) / 8192)::int as pages
      from pg_partition_tree(${name}::text::regclass)`.execute(db)
    for (const column of columns.filter(({ type }) => type === 'jsonb').map((each) => sql.raw(each.name))) {
      for (let page = 0; page < (rows[0]?.pages ?? 0); page += PAGES_PER_STATEMENT) {
        await sql`
          update ${sql.raw(name)}
          set ${column} = regexp_replace(${column}::text, ${patternOf(id)}, ${`"user": "${ERASED}"\\1`}, 'g')::jsonb
          where ctid >= ${`(${page},0)`}::text::tid and ctid < ${`(${page + PAGES_PER_STATEMENT},0)`}::text::tid
            and strpos(${column}::text, ${`"personId": "${id}"`}) > 0`.execute(db)
      }
    }
  }
}
