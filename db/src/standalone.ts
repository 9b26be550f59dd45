/** Runs statements outside a transaction. Reads that are issued in the same tick share a round trip. */
import { type Engine, NO_RESULT, OutageError, type QueryResult, type Statement } from './engine.ts'
import type { Run } from './sql.ts'

const MAX_BATCH_STATEMENTS = 64

interface PendingRead {
  statement: Statement
  resolve(result: QueryResult | Promise<QueryResult>): void
  reject(error: unknown): void
}

export function standalone(engine: Engine): { run: Run; read: Run } {
  const waiting: PendingRead[] = []

  async function batch(statements: Statement[]): Promise<QueryResult[]> {
    const connection = await engine.connect()
    try {
      return await connection.batch(statements)
    } finally {
      connection.release()
    }
  }

  const run: Run = async (statement) => (await batch([statement]))[0] ?? NO_RESULT

  async function runGroup(group: PendingRead[]): Promise<void> {
    try {
      const results = await batch(group.map(({ statement }) => statement))
      for (const [index, { resolve }] of group.entries()) resolve(results[index] ?? NO_RESULT)
    } catch (error) {
      // One statement's error must not fail the others, so each is run again by itself.
      const failsAll = error instanceof OutageError || group.length === 1
      for (const { statement, resolve, reject } of group) failsAll ? reject(error) : resolve(run(statement))
    }
  }

  function flush(): void {
    while (waiting.length > 0) void runGroup(waiting.splice(0, MAX_BATCH_STATEMENTS))
  }

  const read: Run = (statement) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ statement, resolve, reject }) === 1) setImmediate(flush)
    })
  return { run, read }
}
