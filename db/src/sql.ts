/** Runs Kysely on an `Engine`. `compiled` builds a statement's SQL only once, for those that every turn runs. */
import type { Change } from '@turnkeep/contracts'
import {
  CamelCasePlugin,
  type Compilable,
  type CompiledQuery,
  type ConnectionProvider,
  type DatabaseConnection,
  DefaultQueryExecutor,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type RawBuilder,
  sql,
} from 'kysely'
import type { MergeStage, QueryResult, Statement } from './engine.ts'
import type { Sql, Tables } from './tables.ts'
import { toJson, toParameter } from './values.ts'

export type Run = (statement: Statement) => Promise<QueryResult>

export type ChangeListener = (change: Change) => void

const camelCasePlugin = new CamelCasePlugin()
// An engine's rows are in camel case already.
camelCasePlugin.transformResult = async ({ result }) => result
const plugins = [camelCasePlugin]

// The driver is never asked for a connection: each handle's executor has its own way to one.
const [adapter, compiler, driver] = [new PostgresAdapter(), new PostgresQueryCompiler(), new DummyDriver()]
driver.beginTransaction = () => Promise.reject(new Error('Use the database’s own `transaction`'))
const dialect = {
  createAdapter: () => adapter,
  createDriver: () => driver,
  createQueryCompiler: () => compiler,
  createIntrospector: (db: Sql) => new PostgresIntrospector(db),
}

interface HandleOptions {
  /** For `compiled` statements. It may share a round trip among callers. */
  runCompiled?: Run
  onChange?: ChangeListener
}

/** What every handle is at run time. Handles share everything else, because each transaction needs several. */
export class Handle extends Kysely<Tables> {
  readonly run: Run
  readonly runCompiled: Run
  readonly onChange: ChangeListener | undefined

  constructor(run: Run, { runCompiled = run, onChange }: HandleOptions = {}) {
    const connections: ConnectionProvider = { provideConnection: (use) => use(connectionOf(run)) }
    const executor = new DefaultQueryExecutor(compiler, adapter, connections, plugins)
    super({ config: { dialect }, dialect, driver, executor })
    this.run = run
    this.runCompiled = runCompiled
    this.onChange = onChange
  }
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
    const run = unwrap(db)[mayBeSlow ? 'run' : 'runCompiled']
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

// The narrower types exist to keep a query off a handle that does not suit it.
export const asWriteBuffer = (db: Sql): WriteBuffer => db as unknown as WriteBuffer
export const asPipeline = (db: Sql): Pipeline => db as unknown as Pipeline
export const unwrap = (handle: Writer | Pipeline): Handle => handle as Handle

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
  // Outside a transaction, a write must not share the fate of others' reads.
  const run = compiled(build, { mayBeSlow: true })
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
    unwrap(handle)
      .run({ text, values: [toJson([item])], mergesAt })
      .then(({ rows }) => rows as Row[])
}

/** For pg-boss, which builds and runs its own statements. Its inserts and deletes need no answer. */
export const asSqlForQueue = (handle: Writer): Sql => unwrap(handle)

/** A list for `= any(…)`. Its length is hidden from the planner, which would otherwise plan the statement anew each time. */
export const listOfIds = (ids: readonly string[]): RawBuilder<unknown> =>
  sql`array(select unnest(${ids}::uuid[]))`
