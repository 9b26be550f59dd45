import { CamelCasePlugin, Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient } from 'kysely'
import { embeddedEngine } from './embedded/engine.ts'
import type { Engine } from './engine.ts'
import { migrate } from './migrate.ts'
import { type NodeSession, type NodeSessionOptions, openNodeSession } from './node-session.ts'
import { postgresEngine } from './postgres/engine.ts'
import { describeUrl, explainSetupFailure } from './postgres/setup-errors.ts'
import { createQueue, type Queue } from './queue.ts'
import type { Sql, Tables } from './tables.ts'
import { toParameter } from './values.ts'

export type DatabaseLocation = { url: string } | { dataDir: string }

export interface Database {
  /** Where it is, fit to be shown. */
  readonly description: string
  /** Whether other processes can be using it. */
  readonly shared: boolean
  /** For single statements. Never use it inside `transaction`: the embedded database has one connection. */
  readonly sql: Sql
  readonly queue: Queue
  /** `work` may await nothing but SQL. After an `OutageError`, the transaction may still have committed. */
  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T>
  openNodeSession(node: NodeSessionOptions): Promise<NodeSession>
  close(): Promise<void>
}

function asPool(engine: Engine): PostgresPool {
  return {
    options: {},
    end: () => engine.close(),
    async connect() {
      const { query, release } = await engine.connect()
      const client = {
        release,
        query: (text: string, values: unknown[]) => query(text, values.map(toParameter)),
      }
      // Kysely's client type also has an overload for cursors, which is never called without a cursor class.
      return client as unknown as PostgresPoolClient
    },
  }
}

/** Connects and migrates. `onError` hears of failures in the background. */
export async function openDatabase(
  location: DatabaseLocation,
  onError: (error: unknown) => void,
): Promise<Database> {
  const description = 'url' in location ? describeUrl(location.url) : location.dataDir
  const engine =
    'url' in location ? postgresEngine(location.url) : await embeddedEngine(location.dataDir, onError)
  const queue = createQueue(engine, onError)
  async function close(): Promise<void> {
    await queue.stop()
    await engine.close()
  }

  try {
    await migrate(engine, queue.start)
  } catch (error) {
    await close()
    throw engine.shared ? explainSetupFailure(error, description) : error
  }

  const sql = new Kysely<Tables>({
    dialect: new PostgresDialect({ pool: asPool(engine) }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  }).withSchema('turnkeep')

  return {
    description,
    shared: engine.shared,
    sql,
    queue,
    transaction: (work) => sql.transaction().execute(work),
    openNodeSession: (node) => openNodeSession(engine, node),
    close,
  }
}
