/**
 * Reads tables and foreign keys from Postgres's catalogue, for work that must miss none. Names are quoted for SQL.
 */
import { CompiledQuery } from 'kysely'
import type { Queryable } from './engine.ts'
import type { Sql } from './tables.ts'

export interface Table {
  /** Qualified with its schema, as in `turnkeep.turns`. */
  name: string
  columns: { name: string; type: string }[]
}

export interface ForeignKey {
  name: string
  table: string
  columns: string
  target: string
  targetColumns: string
  definition: string
}

const nameOf = (oid: string): string =>
  `(select format('%s.%I', relnamespace::regnamespace, relname) from pg_class where oid = ${oid})`

const columnsOf = (oid: string, numbers: string): string => `(
  select string_agg(quote_ident(attname), ', ' order by place)
  from unnest(${numbers}) with ordinality as key (attnum, place)
  join pg_attribute using (attnum) where attrelid = ${oid})`

/** Columns that the database computes are left out. */
export async function readTables(db: Queryable, schema = 'turnkeep'): Promise<Table[]> {
  const { rows } = await db.query(
    `select format('%s.%I', nspname, relname) as name,
       json_agg(json_build_object('name', quote_ident(attname), 'type', format_type(atttypid, atttypmod))
         order by attnum) as columns
     from pg_class join pg_namespace on pg_namespace.oid = relnamespace join pg_attribute on attrelid = pg_class.oid
     where nspname = $1 and relkind in ('r', 'p') and not relispartition
       and attnum > 0 and not attisdropped and attgenerated = ''
     group by 1 order by 1`,
    [schema],
  )
  // The statement gives the rows this shape.
  return rows as unknown as Table[]
}

export async function readForeignKeys(db: Queryable): Promise<ForeignKey[]> {
  const { rows } = await db.query(
    `select quote_ident(conname) as name, pg_get_constraintdef(oid) as definition,
       ${nameOf('conrelid')} as "table", ${columnsOf('conrelid', 'conkey')} as columns,
       ${nameOf('confrelid')} as target, ${columnsOf('confrelid', 'confkey')} as "targetColumns"
     from pg_constraint where contype = 'f' and conparentid = 0 and connamespace = 'turnkeep'::regnamespace
     order by conname`,
  )
  // The statement gives the rows this shape.
  return rows as unknown as ForeignKey[]
}

/** Lets a query that has an `Sql` handle call the functions above. */
export function asQueryable(db: Sql): Queryable {
  return {
    async query(text, values = []) {
      const { rows } = await db.executeQuery<Record<string, unknown>>(CompiledQuery.raw(text, [...values]))
      return { command: 'SELECT', rowCount: rows.length, rows }
    },
  }
}
