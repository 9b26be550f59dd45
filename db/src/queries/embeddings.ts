/**
 * Embedding has no queue: the work is every item that the configured model has not embedded, so the two cannot get
 * out of step. These writes skip locked items, so they neither wait for a deletion nor deadlock with one.
 */
import { sql } from 'kysely'
import type { Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import { type FoundItem, foundItems } from './text-search.ts'

export interface Embedding {
  /** Normalised to length 1. */
  vector: number[]
  /** A string of ones and zeros that approximates the vector, for a fast first comparison. */
  sketch: string
}

export interface Unembedded {
  id: string
  text: string
}

/** Claims items for `leaseMs`. New items go before those that an earlier model embedded. */
export async function claimUnembedded(
  db: Sql,
  model: string,
  limit: number,
  leaseMs: number,
): Promise<Unembedded[]> {
  // Unlike "<>", each of these is a range of the index, so finding nothing costs nothing.
  for (const differs of [sql`<`, sql`>`]) {
    const { rows } = await sql<Unembedded>`
      update turnkeep.items set embed_after = now() + ${leaseMs}::float8 * interval '1 millisecond'
      where id = any(array(
        select id from turnkeep.items where embedded_by ${differs} ${model} and embed_after <= now()
        order by embedded_by, embed_after limit ${limit} for no key update skip locked))
      returning id, text`.execute(db)
    if (rows.length > 0) return rows
  }
  return []
}

export async function releaseUnembedded(db: Sql, ids: string[]): Promise<void> {
  await sql`
    update turnkeep.items set embed_after = '-infinity'
    where id = any(array(
      select id from turnkeep.items where id = any(${ids}::uuid[]) for no key update skip locked))`.execute(
    db,
  )
}

export type Embedded = { id: string } & (Embedding | { error: string })

export async function saveEmbeddings(db: Sql, model: string, outcomes: Embedded[]): Promise<void> {
  await sql`
    with given as materialized (
      select * from jsonb_to_recordset(${toJson(outcomes)}::jsonb)
        as (id uuid, vector real[], sketch varbit, error text)
    ), marked as (
      update turnkeep.items
      set embedded_by = ${model}, embed_after = '-infinity',
        embed_error = (select error from given where given.id = items.id)
      where id = any(array(
        select id from turnkeep.items where id = any(array(select id from given)) for no key update skip locked))
      returning id, shelf_id
    )
    insert into turnkeep.embeddings (item_id, shelf_id, model, dimensions, sketch, vector)
    select id, shelf_id, ${model}, cardinality(vector), sketch, vector
    from marked join given using (id) where error is null
    on conflict (item_id) do update
    set model = excluded.model, dimensions = excluded.dimensions, sketch = excluded.sketch, vector = excluded.vector`.execute(
    db,
  )
}

/** The schema that pgvector is installed in, if it is and this user may use it. */
export async function findPgvector(db: Sql): Promise<string | undefined> {
  const { rows } = await sql<{ schema: string }>`
    select nspname as schema from pg_extension join pg_namespace on pg_namespace.oid = extnamespace
    where extname = 'vector' and has_schema_privilege(extnamespace, 'usage')`.execute(db)
  return rows[0]?.schema
}

export interface NearSearch extends Embedding {
  indexIds: number[]
  model: string
  minSimilarity: number
  limit: number
  pgvector: string | undefined
}

/** How many of the nearest sketches have their vectors compared. pgvector does that much faster. */
const SHORTLIST = { plain: 200, pgvector: 1000 }

/**
 * Reads every sketch in the selected indexes. So, unlike with a graph index, items of other audiences cannot crowd
 * out a match.
 */
export async function searchNear(db: Sql, search: NearSearch): Promise<FoundItem[]> {
  const { pgvector, vector } = search
  const wanted = sql`${`{${vector}}`}::text::real[]`
  // In subqueries, the sketch and the vector are parsed once and not for each row.
  const sketch = sql`(select ${search.sketch}::text::varbit)`
  const schema = pgvector === undefined ? undefined : sql.id(pgvector)
  const similarity = schema
    ? sql`${schema}.inner_product(vector::${schema}.vector, (select ${wanted}::${schema}.vector))`
    : sql`(select sum(a::float8 * b) from (select unnest(vector) as a, unnest((select ${wanted})) as b) pairs)`
  const { rows } = await sql<FoundItem>`
    with shortlist as (
      select item_id, vector from turnkeep.embeddings
      where shelf_id = any(${search.indexIds}::integer[]) and model = ${search.model} and dimensions = ${vector.length}
      order by bit_count(sketch # ${sketch})
      limit ${Math.max(search.limit, pgvector ? SHORTLIST.pgvector : SHORTLIST.plain)}
    ), nearest as (
      select item_id, ${similarity} as score from shortlist order by score desc limit ${search.limit}
    ), best as (
      select (select number from turnkeep.items where id = item_id), score from nearest
      where score >= ${search.minSimilarity}::float8
    )
    ${foundItems}`.execute(db)
  return rows
}
