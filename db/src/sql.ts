/** Kysely on top of an engine, and a way around its cost for the statements that every turn runs. */
import {
  CamelCasePlugin,
  type Compilable,
  type CompiledQuery,
  Kysely,
  PostgresDialect,
  type PostgresPoolClient,
  type RawBuilder,
} from 'kysely'
import type { QueryResult, Statement } from './engine.ts'
import type { Sql, Tables } from './tables.ts'
import { toParameter } from './values.ts'

export type Run = (statement: Statement) => Promise<QueryResult>

const names = new CamelCasePlugin()
// An engine's rows are in camel case already.
names.transformResult = async ({ result }) => result

const runners = new WeakMap<Sql, Run>()

/** `runCompiled` is for `compiled` statements. */
export function createSql(run: Run, runCompiled = run): Sql {
  const client = {
    release() {},
    query: (text: string, values: unknown[]) => run({ text, values: values.map(toParameter) }),
  }
  // Kysely's client type also has an overload for cursors, which is never called without a cursor class.
  const pool = {
    options: {},
    end: async () => {},
    connect: async () => client as unknown as PostgresPoolClient,
  }
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }), plugins: [names] })
  runners.set(db, runCompiled)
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
 * `build` may branch on that. Any other argument is a stand-in, which it can only pass on as a parameter.
 */
export function compiled<Args extends object, Row>(
  build: (db: Sql, args: Args) => Compilable<Row> | RawBuilder<Row>,
): (db: Sql, args: Args) => Promise<Row[]> {
  const variants = new Map<string, CompiledQuery<Row>>()

  function variantFor(db: Sql, args: Record<string, unknown>): CompiledQuery<Row> {
    let shape = ''
    for (const key in args) shape += isPartOfText(args[key]) ? `${key}=${args[key]} ` : `${key} `
    const known = variants.get(shape)
    if (known) return known
    const standIns = Object.entries(args).map(([key, value]) => [
      key,
      isPartOfText(value) ? value : new Placeholder(key),
    ])
    const variant = build(db, Object.fromEntries(standIns)).compile(db)
    variants.set(shape, variant)
    return variant
  }

  return async (db, given) => {
    const args = given as Record<string, unknown>
    const run = runners.get(db)
    if (!run) throw new Error('A compiled statement needs the handle of a database or a transaction')
    const { sql: text, parameters } = variantFor(db, args)
    const values = parameters.map((each) => toParameter(each instanceof Placeholder ? args[each.key] : each))
    return (await run({ text, values })).rows as Row[]
  }
}
