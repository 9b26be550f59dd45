/** Runs Kysely on an `Engine`. `compiled` builds a statement's SQL only once, for those that every turn runs. */
import {
  CamelCasePlugin,
  type Compilable,
  type CompiledQuery,
  type DatabaseConnection,
  DefaultQueryExecutor,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type RawBuilder,
} from 'kysely'
import type { MergeStage, QueryResult, Statement } from './engine.ts'
import type { Sql, Tables } from './tables.ts'
import { toJson, toParameter } from './values.ts'

export type Run = (statement: Statement) => Promise<QueryResult>

const camelCasePlugin = new CamelCasePlugin()
// An engine's rows are in camel case already.
camelCasePlugin.transformResult = async ({ result }) => result

// The driver is never asked for a connection: each handle's executor has its own way to one.
const [adapter, compiler, driver] = [new PostgresAdapter(), new PostgresQueryCompiler(), new DummyDriver()]
driver.beginTransaction = () => Promise.reject(new Error('Use the database’s own `transaction`'))
const dialect = {
  createAdapter: () => adapter,
  createDriver: () => driver,
  createQueryCompiler: () => compiler,
  createIntrospector: (db: Sql) => new PostgresIntrospector(db),
}

const runners = new WeakMap<Sql, Record<'alone' | 'together', Run>>()

function runnerOf(db: Sql, way: 'alone' | 'together'): Run {
  const run = runners.get(db)?.[way]
  if (!run) throw new Error('This statement needs the handle of a database or a transaction')
  return run
}

function connectionOf(run: Run): DatabaseConnection {
  return {
    async executeQuery<Row>({ sql: text, parameters }: CompiledQuery) {
      const { rows, rowCount } = await run({ text, values: parameters.map(toParameter) })
      return { rows: rows as Row[], numAffectedRows: BigInt(rowCount) }
    },
    streamQuery() {
      throw new Error('An engine has no cursors')
    },
  }
}

/**
 * Creates a handle. This is cheap, as each transaction needs several: handles share everything but `run`. `compiled`
 * statements go through `runBatched`, which may share a round trip among callers.
 */
export function createSql(run: Run, runBatched = run): Sql {
  const executor = new DefaultQueryExecutor(
    compiler,
    adapter,
    { provideConnection: (use) => use(connectionOf(run)) },
    [camelCasePlugin],
  )
  const db = new Kysely<Tables>({ config: { dialect }, dialect, driver, executor })
  runners.set(db, { alone: run, together: runBatched })
  return db
}

class Placeholder {
  readonly key: string
  constructor(key: string) {
    this.key = key
  }
}

const isPartOfText = (value: unknown): boolean => value === undefined || typeof value === 'boolean'

/**
 * A statement that is built once for each shape of its arguments: which are given, and how each boolean is set.
 * `build` may branch on that. Any other argument is a placeholder, which `build` can only pass on as a parameter. A
 * statement marked `mayBeSlow` shares no round trip, so that it delays no other caller. `isUsuallyEmpty` is for
 * `remembered-reads.ts`.
 */
export function compiled<Args extends object, Row>(
  build: (db: Sql, args: Args) => Compilable<Row> | RawBuilder<Row>,
  { mayBeSlow = false, isUsuallyEmpty = false } = {},
): (db: Sql, args: Args) => Promise<Row[]> {
  const variants = new Map<string, CompiledQuery<Row>>()

  function variantFor(db: Sql, args: Record<string, unknown>): CompiledQuery<Row> {
    let shape = ''
    for (const key in args) shape += isPartOfText(args[key]) ? `${key}=${args[key]} ` : `${key} `
    const known = variants.get(shape)
    if (known) return known
    const placeholders = Object.entries(args).map(([key, value]) => [
      key,
      isPartOfText(value) ? value : new Placeholder(key),
    ])
    const variant = build(db, Object.fromEntries(placeholders)).compile(db)
    variants.set(shape, variant)
    return variant
  }

  // Not async: arguments that cannot be sent must throw at once, even where the answer is awaited after the commit.
  return (db, given) => {
    const args = given as Record<string, unknown>
    const run = runnerOf(db, mayBeSlow ? 'alone' : 'together')
    const { sql: text, parameters } = variantFor(db, args)
    const values = parameters.map((each) => toParameter(each instanceof Placeholder ? args[each.key] : each))
    return run({ text, values, isUsuallyEmpty }).then(({ rows }) => rows as Row[])
  }
}

declare const handleKind: unique symbol

/**
 * A transaction's buffer of writes. They keep their place in the order of its statements, but are sent only with
 * the next statement whose answer is awaited, or with the commit, and their failure is that statement's. No rows
 * come back, so the type has no methods: only `write` and `compiledWrite` can use it.
 */
export interface WriteBuffer {
  readonly [handleKind]: 'write buffer'
}

/** Like the buffer, but its statements are answered, once they have been sent. Only `merged` can use it. */
export interface Pipeline {
  readonly [handleKind]: 'pipeline'
}

/** What a query takes if it needs no answer. */
export type Writer = Sql | WriteBuffer

// At run time every handle is an `Sql`. The narrower types exist to keep a query off a handle that does not suit it.
export const asWriteBuffer = (db: Sql): WriteBuffer => db as unknown as WriteBuffer
export const asPipeline = (db: Sql): Pipeline => db as unknown as Pipeline
const unwrap = (handle: Writer | Pipeline): Sql => handle as Sql

export async function write(
  handle: Writer,
  build: (db: Sql) => Compilable | RawBuilder<unknown>,
): Promise<void> {
  const db = unwrap(handle)
  await db.executeQuery(build(db).compile(db))
}

export function compiledWrite<Args extends object>(
  build: (db: Sql, args: Args) => Compilable | RawBuilder<unknown>,
): (handle: Writer, args: Args) => Promise<void> {
  const run = compiled(build)
  return async (handle, args) => void (await run(unwrap(handle), args))
}

/**
 * A statement that a group of commits runs once for all its members. `$1` is a JSON array of their items. Each member
 * gets all the rows, and must pick its own. An item that cannot be sent throws at once.
 */
export function merged<Item, Row = never>(
  mergesAt: MergeStage,
  text: string,
): (handle: Writer | Pipeline, item: Item) => Promise<Row[]> {
  return (handle, item) =>
    runnerOf(
      unwrap(handle),
      'alone',
    )({ text, values: [toJson([item])], mergesAt }).then(({ rows }) => rows as Row[])
}

/** For pg-boss, which builds and runs its own statements. Its inserts and deletes need no answer. */
export const asSqlForQueue = (handle: Writer): Sql => unwrap(handle)
