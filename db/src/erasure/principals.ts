/** A principal carries its person's name, and is stored in many tables. The catalogue says where it may be. */
import { ERASED } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { asQueryable, readTables } from '../catalogue.ts'
import type { Ref, Sql } from '../tables.ts'

/** Pages of 8 kB that one statement goes through. */
const PAGES = 500

const TEXT = String.raw`"(?:[^"\\]|\\.)*"`

/** As text, jsonb has its keys in one order: the shorter first. Within a string these quotes would be escaped. */
const patternOf = (id: string): string =>
  String.raw`"user": ${TEXT}(?:, "groups": \[(?:${TEXT}(?:, )?)*\])?(, "issuer": ${TEXT}, "personId": "${id}")(?:, "displayName": ${TEXT})?`

/** Leaves their id, issuer and role. Each statement stands alone. */
export async function blankPrincipals(db: Sql, { id }: Ref): Promise<void> {
  const catalogue = asQueryable(db)
  const jobs = (await readTables(catalogue, 'turnkeep_queue')).filter(({ name }) => name.endsWith('.job'))
  for (const { name, columns } of [...(await readTables(catalogue)), ...jobs]) {
    const { rows } = await sql<{ pages: number }>`
      select (coalesce(max(pg_relation_size(relid)), pg_relation_size(${name}::text::regclass)) / 8192)::int as pages
      from pg_partition_tree(${name}::text::regclass)`.execute(db)
    for (const column of columns.filter(({ type }) => type === 'jsonb').map((each) => sql.raw(each.name))) {
      for (let page = 0; page < (rows[0]?.pages ?? 0); page += PAGES) {
        await sql`
          update ${sql.raw(name)}
          set ${column} = regexp_replace(${column}::text, ${patternOf(id)}, ${`"user": "${ERASED}"\\1`}, 'g')::jsonb
          where ctid >= ${`(${page},0)`}::text::tid and ctid < ${`(${page + PAGES},0)`}::text::tid
            and strpos(${column}::text, ${`"personId": "${id}"`}) > 0`.execute(db)
      }
    }
  }
}
