/**
 * The pool of connections. If the server or a pooler allows fewer than the pool's size, the pool makes do with those
 * that it has, so that work waits for a connection and does not fail.
 */
import { SetupError } from '@turnkeep/contracts'
import pg from 'pg'
import { CONNECT_TIMEOUT_MS, type Connector } from './connector.ts'
import { isTooManyConnections } from './setup-errors.ts'

export const DEFAULT_POOL_SIZE = 10
/** A pooler accepts a connection for which it has no room, and then leaves its first statement waiting. */
const POOLER_PATIENCE_MS = 2000
/** After this long, a pool that had to shrink tries its full size again. */
const REGROW_MS = 60_000
const MAX_TRIES = 3

export interface PoolOptions {
  size: number
  deadlineMs: number
  /** Statements that each new connection runs first. */
  setUp: string
  /** Called once, when the pool first has to shrink. */
  onTooFew(warning: SetupError): void
}

export interface Pool {
  connect(): Promise<pg.PoolClient>
  close(): Promise<void>
}

class LeftWaiting extends Error {}

export function createPool(connector: Connector, { size, deadlineMs, setUp, onTooFew }: PoolOptions): Pool {
  const established = new Set<pg.ClientBase>()
  let goodReleases = 0
  let regrowAt: number | undefined
  let search: Promise<void> | undefined

  /** Silence is put down to a pooler only while other connections get answers. Otherwise it is an outage. */
  function prepare(client: pg.ClientBase): Promise<unknown> {
    const before = goodReleases
    return new Promise((resolve, reject) => {
      const watch = setInterval(() => {
        if (goodReleases > before) reject(new LeftWaiting('a new connection got no answer'))
      }, POOLER_PATIENCE_MS)
      client
        .query(setUp)
        .finally(() => clearInterval(watch))
        .then(resolve, reject)
    })
  }

  // The pool calls this with `new`, which gives what a constructor returns.
  function Client(): pg.Client {
    return connector.newClient({ query_timeout: deadlineMs })
  }
  const pool = new pg.Pool({
    Client: Client as unknown as new () => pg.ClientBase,
    max: size,
    connectionTimeoutMillis: Math.max(CONNECT_TIMEOUT_MS, connector.connectTimeoutMs),
    onConnect: prepare,
  })
  // An idle connection that fails is dropped. With no listener it would also end the process.
  pool.on('error', () => {})
  pool.on('connect', (client) => established.add(client)).on('remove', (client) => established.delete(client))
  pool.on('release', (isBroken) => {
    if (!isBroken) goodReleases++
  })

  function shrink(cause: Error): void {
    if (regrowAt === undefined) {
      onTooFew(
        new SetupError(
          `The database gave this node only ${established.size} of the ${size} connections of its pool (${cause.message}), ` +
            'so work waits for those: lower --database-pool-size, or raise the limit of the server or its pooler',
        ),
      )
    }
    pool.options.max = established.size
    regrowAt = performance.now() + REGROW_MS
  }

  /** All borrowers that fail together share one search. */
  function findOtherWay(): Promise<void> {
    search ??= connector
      .connect({})
      .then((client) => void client.end())
      .finally(() => {
        search = undefined
      })
    return search
  }

  async function connect(triesLeft: number): Promise<pg.PoolClient> {
    try {
      return await pool.connect()
    } catch (error) {
      if (!(error instanceof Error) || triesLeft === 1 || pool.ending) throw error
      const isCrowded = error instanceof LeftWaiting || isTooManyConnections(error)
      if (isCrowded && established.size > 0) shrink(error)
      else if (!isCrowded && triesLeft === MAX_TRIES && connector.hasOtherWay(error)) await findOtherWay()
      else throw error
      return connect(triesLeft - 1)
    }
  }

  return {
    connect() {
      if (regrowAt !== undefined && performance.now() > regrowAt) pool.options.max = size
      return connect(MAX_TRIES)
    },
    close: () => pool.end(),
  }
}
