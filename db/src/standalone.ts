/** Statements outside a transaction. Reads that are due at the same moment share a round trip, whoever asks. */
import { type Engine, NO_RESULT, OutageError, type QueryResult, type Statement } from './engine.ts'
import type { Run } from './sql.ts'

const MAX_TOGETHER = 16

interface Asked {
  statement: Statement
  resolve(result: QueryResult | Promise<QueryResult>): void
  reject(error: unknown): void
}

export function standalone(engine: Engine): { run: Run; read: Run } {
  const waiting: Asked[] = []

  async function batch(statements: Statement[]): Promise<QueryResult[]> {
    const connection = await engine.connect()
    try {
      return await connection.batch(statements)
    } finally {
      connection.release()
    }
  }

  const run: Run = async (statement) => (await batch([statement]))[0] ?? NO_RESULT

  async function answer(group: Asked[]): Promise<void> {
    try {
      const results = await batch(group.map(({ statement }) => statement))
      for (const [index, { resolve }] of group.entries()) resolve(results[index] ?? NO_RESULT)
    } catch (error) {
      // One statement's fault must not be the others', so each is asked again by itself.
      const isShared = error instanceof OutageError || group.length === 1
      for (const { statement, resolve, reject } of group) isShared ? reject(error) : resolve(run(statement))
    }
  }

  function flush(): void {
    while (waiting.length > 0) void answer(waiting.splice(0, MAX_TOGETHER))
  }

  const read: Run = (statement) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ statement, resolve, reject }) === 1) setImmediate(flush)
    })
  return { run, read }
}
