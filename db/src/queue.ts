/**
 * The queues, on pg-boss. `turns` and `suspects` have one entry for each turn that can run, under the turn's id. The
 * queue with the stored name `errands` has the background jobs. The transaction that fetches an entry also deletes
 * it, so no entry is ever active.
 */
import { fromKysely, PgBoss } from 'pg-boss'
import type { Engine, Queryable } from './engine.ts'
import type { WriteBuffer, Writer } from './sql.ts'
import { asSqlForQueue } from './sql.ts'
import type { Row, Sql } from './tables.ts'
import type { SqlTransaction } from './transaction.ts'
import { toJson } from './values.ts'

/**
 * A suspect is a turn that may have crashed a process. Suspects have their own queue, so that a node can fetch just
 * one.
 */
export type TurnQueue = 'turns' | 'suspects'

export interface Fetch {
  queue: TurnQueue
  limit: number
  skipWorkspaces: string[]
  interactiveOnly: boolean
}

export interface StoredJob {
  name: string
  workspaceId: string
  payload: unknown
  tries: number
}

export interface Queue {
  /** Does nothing if the turn has its job already. */
  enqueue(
    tx: Writer,
    queue: TurnQueue,
    turn: Pick<Row<'turns'>, 'id' | 'workspaceId' | 'lane'>,
  ): Promise<void>
  /** Fetches jobs and removes them, and returns their turns' ids. A rollback puts them back. */
  take(transaction: SqlTransaction, fetch: Fetch): Promise<string[]>
  /** `at` is a time, or milliseconds from now. */
  sendJob(tx: Writer, job: StoredJob, at?: Date | number): Promise<void>
  /** Fetches one job that is due and removes it. A rollback puts it back. */
  takeJob(tx: Sql): Promise<(StoredJob & { id: string }) | undefined>
  /** False if the job was already gone. */
  removeJob(tx: Sql, id: string): Promise<boolean>
}

const PRIORITY = { interactive: 1, background: 0 } as const

/** The connection adapter for all that pg-boss does outside a caller's transaction. */
export function asExecutor(engine: Engine): { executeSql: Queryable['query'] } {
  return {
    async executeSql(text, values) {
      const connection = await engine.connect()
      try {
        const result = await connection.query(text, values)
        connection.release()
        return result
      } catch (error) {
        // pg-boss sends BEGIN and COMMIT within one text, so a failure leaves its transaction open.
        connection.release(true)
        throw error
      }
    },
  }
}

/**
 * Lets pg-boss's delete go into the write buffer. pg-boss expects a row with a count, which its caller here ignores.
 */
function asBufferedExecutor(buffered: WriteBuffer): ReturnType<typeof fromKysely> {
  return {
    async executeSql(text, values) {
      await fromKysely(asSqlForQueue(buffered)).executeSql(text, values)
      return { rows: [{ count: 0 }] }
    },
  }
}

export function createQueue(
  engine: Engine,
  onError: (error: unknown) => void,
): Queue & { start(): Promise<void>; stop(): Promise<void> } {
  const boss = new PgBoss({
    schema: 'turnkeep_queue',
    backend: engine.shared ? 'postgres' : 'pglite',
    // Nothing is ever active, failed or completed, so there is nothing to supervise.
    supervise: false,
    schedule: false,
    registerInstance: false,
    openTelemetry: { enabled: false },
    // The migrations create the schema, and only if it is missing.
    createSchema: false,
    db: asExecutor(engine),
  })
  boss.on('error', onError)

  return {
    async start() {
      await boss.start()
      for (const name of ['turns', 'suspects', 'errands']) {
        await boss.createQueue(name)
        // The first use of a queue looks it up outside the caller's transaction, which on the embedded
        // database would wait for that transaction for ever. So the first use is here.
        await boss.deleteJob(name, '00000000-0000-0000-0000-000000000000')
      }
    },
    stop: () => boss.stop({ graceful: false, close: false }),

    async enqueue(tx, queue, { id, workspaceId, lane }) {
      await boss.send(queue, null, {
        id,
        priority: PRIORITY[lane],
        group: { id: workspaceId },
        db: fromKysely(asSqlForQueue(tx)),
      })
    },

    async take({ db: tx, buffered }, { queue, limit, skipWorkspaces, interactiveOnly }) {
      const jobs = await boss.fetch(queue, {
        batchSize: limit,
        ignoreGroups: skipWorkspaces,
        ...(interactiveOnly && { minPriority: PRIORITY.interactive }),
        db: fromKysely(tx),
      })
      const ids = jobs.map((job) => job.id)
      if (ids.length > 0) await boss.deleteJob(queue, ids, { db: asBufferedExecutor(buffered) })
      return ids
    },

    async sendJob(tx, job, at) {
      const startAfter = typeof at === 'number' ? `${Math.round(at)} milliseconds` : at
      // pg-boss writes the JSON itself, so it is given a copy that Postgres will take.
      await boss.send('errands', JSON.parse(toJson(job)), {
        ...(startAfter && { startAfter }),
        db: fromKysely(asSqlForQueue(tx)),
      })
    },

    async takeJob(tx) {
      const [job] = await boss.fetch<StoredJob>('errands', { db: fromKysely(tx) })
      if (job) await boss.deleteJob('errands', job.id, { db: fromKysely(tx) })
      return job && { ...job.data, id: job.id }
    },

    async removeJob(tx, id) {
      const response: object = await boss.deleteJob('errands', id, { db: fromKysely(tx) })
      return 'affected' in response && response.affected === 1
    },
  }
}
