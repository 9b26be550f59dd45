/** pg-boss holds one job for each turn that can run, under the turn's own id. No job outlives its claim. */
import { fromKysely, PgBoss } from 'pg-boss'
import type { Engine, Queryable } from './engine.ts'
import type { Row, Sql } from './tables.ts'

/** Suspects have a queue of their own, so that a process can fetch just one. */
export type TurnQueue = 'turns' | 'suspects'

export interface Fetch {
  queue: TurnQueue
  limit: number
  skipWorkspaces: string[]
  interactiveOnly: boolean
}

export interface Queue {
  /** Does nothing if the turn has its job already. */
  enqueue(tx: Sql, queue: TurnQueue, turn: Pick<Row<'turns'>, 'id' | 'workspaceId' | 'lane'>): Promise<void>
  /** Fetches jobs and removes them, and returns their turns' ids. A rollback puts them back. */
  take(tx: Sql, fetch: Fetch): Promise<string[]>
}

const PRIORITY = { interactive: 1, background: 0 } as const

/** pg-boss's way to the database, for all that it does outside a caller's transaction. */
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
    // The migrations make it, and only if it is missing.
    createSchema: false,
    db: asExecutor(engine),
  })
  boss.on('error', onError)

  return {
    async start() {
      await boss.start()
      for (const name of ['turns', 'suspects'] satisfies TurnQueue[]) {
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
        db: fromKysely(tx),
      })
    },

    async take(tx, { queue, limit, skipWorkspaces, interactiveOnly }) {
      const jobs = await boss.fetch(queue, {
        batchSize: limit,
        ignoreGroups: skipWorkspaces,
        ...(interactiveOnly && { minPriority: PRIORITY.interactive }),
        db: fromKysely(tx),
      })
      const ids = jobs.map((job) => job.id)
      if (ids.length > 0) await boss.deleteJob(queue, ids, { db: fromKysely(tx) })
      return ids
    },
  }
}
