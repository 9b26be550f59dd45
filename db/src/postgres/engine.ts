/** The `Engine` for a PostgreSQL server: a pool, its time-outs, and which errors count as an outage. */
import { randomBytes } from 'node:crypto'
import type { SetupError } from '@turnkeep/contracts'
import pg from 'pg'
import {
  type Connection,
  DISK_FULL_STATE,
  DiskFullError,
  type Engine,
  OutageError,
  StatementTimeoutError,
} from '../engine.ts'
import { isStalePrepared, runBatch, runQuery } from './batch.ts'
import { createConnector } from './connector.ts'
import { createPool, DEFAULT_POOL_SIZE } from './pool.ts'
import { readSettings } from './settings.ts'

/**
 * A frozen process keeps its locks until the server ends its transaction. This is the shortest of the time-outs, so a
 * statement that waits for such a lock gets it, and well before the frozen node's turns are taken over.
 */
const IDLE_IN_TRANSACTION_MS = 5000
const LOCK_TIMEOUT_MS = 7000
const STATEMENT_TIMEOUT_MS = 10_000
/** For a server that has stopped answering, and so enforces none of the above. */
const CLIENT_DEADLINE_MS = 11_000

/**
 * These are sent as statements, because a pooler refuses or drops such settings in the connection's start-up message.
 */
const SESSION_SETTINGS = `set idle_in_transaction_session_timeout = ${IDLE_IN_TRANSACTION_MS}`
const POOL_SETTINGS = `${SESSION_SETTINGS}; set lock_timeout = ${LOCK_TIMEOUT_MS};
  set statement_timeout = ${STATEMENT_TIMEOUT_MS}; set search_path = turnkeep; set jit = off`

/**
 * SQLSTATEs worth a retry: connection lost, rolled back, out of resources, shutdown, lock time-out, read-only server,
 * idle transaction ended.
 */
const TRANSIENT_STATES = /^(08|40|53|57P|55P03|25006|25P03)/
const QUERY_CANCELLED = '57014'
/** Of the transient states, those that end a transaction and leave its connection in order. */
const CONTENTION_STATES = /^(40001|40P01|55P03)$/

/** Writes 16 MiB into a table that is never committed. The table is unlogged, so that a trial adds little to the log. */
const spaceTrial = (): string => `begin;
  create unlogged table turnkeep.space_trial_${randomBytes(8).toString('hex')} as
  select repeat('x', 1900) from generate_series(1, 8192); rollback`

/** A newer node's migration can change what a prepared statement returns. Only a new connection mends that. */
function isTransient(error: pg.DatabaseError): boolean {
  return TRANSIENT_STATES.test(error.code ?? '') || isStalePrepared(error)
}

function asOutage(cause: unknown): OutageError {
  if (cause instanceof pg.DatabaseError && cause.code === DISK_FULL_STATE)
    return new DiskFullError(cause.message, { cause })
  // Connecting to a name with several addresses fails with one error for each, and no message of its own.
  const first: unknown = cause instanceof AggregateError ? cause.errors[0] : cause
  return new OutageError(first instanceof Error ? first.message : String(first), { cause: first })
}

/**
 * Once a query has had no answer, the connection's state is unknown, so later ones fail at once. After contention a
 * rollback still goes through: only its answer shows that the server has released the transaction's locks.
 */
function withOutageDetection(
  client: pg.Client,
  onDiskFull: () => void,
): Omit<Connection, 'release'> & { isBroken(): boolean } {
  let broken: OutageError | undefined
  async function guard<T>(call: () => Promise<T>): Promise<T> {
    if (broken) throw broken
    try {
      return await call()
    } catch (error) {
      if (error instanceof pg.DatabaseError && error.code === QUERY_CANCELLED)
        throw new StatementTimeoutError(error.message, { cause: error })
      if (error instanceof pg.DatabaseError && !isTransient(error)) throw error
      broken = asOutage(error)
      if (broken.isDiskFull) onDiskFull()
      throw broken
    }
  }
  return {
    isBroken: () => broken !== undefined,
    batch: (statements) => guard(() => runBatch(client, statements)),
    query(text, values) {
      if (text === 'rollback' && CONTENTION_STATES.test(Object(broken?.cause).code)) broken = undefined
      return guard(() => runQuery(client, text, values))
    },
  }
}

export interface PostgresOptions {
  poolSize?: number | undefined
  onWarning?: (warning: SetupError) => void
}

/** Throws a `SetupError` for a URL that cannot be used. */
export function postgresEngine(url: string, { poolSize, onWarning }: PostgresOptions = {}): Engine {
  const connector = createConnector(readSettings(url))
  const pool = createPool(connector, {
    size: poolSize ?? DEFAULT_POOL_SIZE,
    deadlineMs: CLIENT_DEADLINE_MS,
    setUp: POOL_SETTINGS,
    onTooFew: (warning) => onWarning?.(warning),
  })

  let diskListener: (() => void) | undefined
  const noteFullDisk = (): void => diskListener?.()

  function failToConnect(error: unknown): never {
    const outage = asOutage(error)
    if (outage.isDiskFull) noteFullDisk()
    throw outage
  }

  async function connect(): Promise<Connection> {
    const client = await pool.connect().catch(failToConnect)
    const { query, batch, isBroken } = withOutageDetection(client, noteFullDisk)
    return { query, batch, release: (isDirty) => client.release(isDirty || isBroken()) }
  }

  return {
    shared: true,
    connect,

    onDiskFull(listener) {
      diskListener = listener
    },

    async checkSpace() {
      const { query, release } = await connect()
      await query(spaceTrial()).finally(() => release(true))
    },

    async openSession({ deadlineMs, onNotification, onEnd }) {
      const client = await connector
        .connect({ query_timeout: deadlineMs, pipeline: true })
        .catch(failToConnect)
      client.on('notification', ({ payload }) => onNotification?.(payload ?? ''))
      client.on('end', () => onEnd?.())
      const { query } = withOutageDetection(client, noteFullDisk)
      // If this fails, so does the session's first statement.
      query(SESSION_SETTINGS).catch(() => {})
      return {
        query,
        async close() {
          // A graceful close would hang if the server has stopped answering.
          const giveUp = setTimeout(() => client.connection.stream.destroy(), 1000)
          await client.end().finally(() => clearTimeout(giveUp))
        },
      }
    },

    close: pool.close,
  }
}
