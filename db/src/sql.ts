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
import type { QueryResult, Statement } from './engine.ts'
import type { Sql, Tables } from './tables.ts'
import { toParameter } from './values.ts'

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
 * statement marked `mayBeSlow` shares no round trip, so that it delays no other caller.
 */
export function compiled<Args extends object, Row>(
  build: (db: Sql, args: Args) => Compilable<Row> | RawBuilder<Row>,
  { mayBeSlow = false } = {},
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
    const run = runners.get(db)?.[mayBeSlow ? 'alone' : 'together']
    if (!run) throw new Error('A compiled statement needs the handle of a database or a transaction')
    const { sql: text, parameters } = variantFor(db, args)
    const values = parameters.map((each) => toParameter(each instanceof Placeholder ? args[each.key] : each))
    return run({ text, values }).then(({ rows }) => rows as Row[])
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

/** For reads that follow a commit in its round trip. Only `compiledRead` can use it. */
export interface AfterCommit {
  readonly [handleKind]: 'after commit'
}

/** What a query takes if it needs no answer. */
export type Writer = Sql | WriteBuffer
/** What a query takes if it only reads, and gives all its statements before it awaits any. */
export type Reader = Sql | AfterCommit

// At run time every handle is an `Sql`. The narrower types exist to keep a query off a handle that does not suit it.
export const asWriteBuffer = (db: Sql): WriteBuffer => db as unknown as WriteBuffer
export const asAfterCommit = (db: Sql): AfterCommit => db as unknown as AfterCommit
const unwrap = (handle: Writer | Reader): Sql => handle as Sql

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

export function compiledRead<Args extends object, Row>(
  build: (db: Sql, args: Args) => Compilable<Row> | RawBuilder<Row>,
): (handle: Reader, args: Args) => Promise<Row[]> {
  const run = compiled(build)
  return (handle, args) => run(unwrap(handle), args)
}

/** For pg-boss, which builds and runs its own statements. Its inserts and deletes need no answer. */
export const asSqlForQueue = (handle: Writer): Sql => unwrap(handle)
