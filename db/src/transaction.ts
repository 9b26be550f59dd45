/** A transaction that spends few round trips: whatever needs no answer travels with the next statement. */

import type { Change } from '@turnkeep/contracts'
import { CamelCasePlugin, Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely'
import { type ChangeListener, heardBy } from './changes.ts'
import type { Connection, Engine, Queryable, QueryResult } from './engine.ts'
import type { Sql, Tables } from './tables.ts'
import { toParameter } from './values.ts'

export interface Transaction {
  tx: Sql
  /**
   * For writes whose result is not needed. They keep their place in the order, but answer at once with no
   * rows, and their failure is that of the next statement or of the commit.
   */
  later: Sql
}

const NO_RESULT: QueryResult = { command: '', rowCount: 0, rows: [] }
const plugins = [new CamelCasePlugin({ maintainNestedObjectKeys: true })]

export function createSql(connect: () => Promise<Connection>): Sql {
  const pool = {
    options: {},
    end: async () => {},
    async connect() {
      const { query, release } = await connect()
      const client = {
        release,
        query: (text: string, values: unknown[]) => query(text, values.map(toParameter)),
      }
      // Kysely's client type also has an overload for cursors, which is never called without a cursor class.
      return client as unknown as PostgresPoolClient
    },
  }
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool }), plugins })
}

export async function transaction<T>(
  engine: Engine,
  work: (transaction: Transaction) => Promise<T>,
  onChange: ChangeListener,
): Promise<T> {
  const connection = await engine.connect()
  const held: Parameters<Queryable['query']>[] = [['begin']]
  let isOver = false

  async function hold(...statement: Parameters<Queryable['query']>): Promise<QueryResult> {
    if (isOver) throw new Error('A statement came after its transaction had ended')
    held.push(statement)
    return NO_RESULT
  }

  async function flush(): Promise<QueryResult> {
    const results = await Promise.all(held.splice(0).map((each) => connection.query(...each)))
    return results.at(-1) ?? NO_RESULT
  }

  async function send(...statement: Parameters<Queryable['query']>): Promise<QueryResult> {
    const [, result] = await Promise.all([hold(...statement), flush()])
    return result
  }

  /** A statement that followed these, as from the other branch of a failed `Promise.all`, would commit by itself. */
  function end(statement: 'commit' | 'rollback'): Promise<QueryResult> {
    isOver = true
    held.push([statement])
    return flush()
  }

  const changes = new Map<string, Change>()
  const note: ChangeListener = (change) => void changes.set(JSON.stringify(change), change)
  const through = (query: Queryable['query']): Sql =>
    heardBy(
      note,
      createSql(async () => ({ query, release() {} })),
    )
  let spoilt = false
  try {
    const result = await work({ tx: through(send), later: through(hold) })
    if ((await end('commit')).command === 'ROLLBACK')
      throw new Error('The transaction went on after a failure')
    for (const change of changes.values()) onChange(change)
    return result
  } catch (error) {
    held.length = 0
    spoilt = await end('rollback').then(
      () => false,
      () => true,
    )
    throw error
  } finally {
    connection.release(spoilt)
  }
}
