/** A transaction that spends few round trips: statements that are given without waiting travel together. */
import type { Change } from '@turnkeep/contracts'
import { type ChangeListener, heardBy } from './changes.ts'
import { type Connection, type Engine, NO_RESULT, type QueryResult, type Statement } from './engine.ts'
import { createSql, type Run } from './sql.ts'
import type { Sql } from './tables.ts'

export interface SqlTransaction {
  db: Sql
  /**
   * For writes whose result is not needed. They keep their place in the order, but answer at once with no
   * rows, and their failure is that of the next statement or of the commit.
   */
  later: Sql
  /**
   * For reads that follow the commit in its round trip, and so hold no lock. `work` must give them before it
   * returns, and not wait for them. If one fails, the transaction seems to and tells of no change, though it has committed.
   */
  afterwards: Sql
}

const bare = (text: string): Statement => ({ text, values: [] })

/** `send` leaves with whatever else is given before the process turns to other work. After a failure, all fail. */
function openLine(connection: Connection): { hold: Run; send: Run; end(): Promise<void> } {
  let held = [bare('begin')]
  let next: Promise<QueryResult[]> | undefined
  let last: Promise<unknown> = Promise.resolve()
  let isOver = false

  function flush(): Promise<QueryResult[]> {
    const statements = held
    held = []
    next = undefined
    return connection.batch(statements)
  }

  function place(statement: Statement): number {
    // One that came from the other branch of a failed `Promise.all` would commit by itself.
    if (isOver) throw new Error('A statement came after its transaction had ended')
    return held.push(statement) - 1
  }

  return {
    async hold(statement) {
      place(statement)
      return NO_RESULT
    },
    async send(statement) {
      const index = place(statement)
      next ??= last.then(() => new Promise((resolve) => process.nextTick(resolve))).then(flush)
      last = next
      return (await next)[index] ?? NO_RESULT
    },
    async end() {
      isOver = true
      await last.catch(() => {})
    },
  }
}

export async function transaction<T>(
  engine: Engine,
  work: (transaction: SqlTransaction) => Promise<T>,
  onChange: ChangeListener,
): Promise<T> {
  const connection = await engine.connect()
  const { hold, send, end } = openLine(connection)
  const changes = new Map<string, Change>()
  const note: ChangeListener = (change) => void changes.set(JSON.stringify(change), change)
  const following: (() => void)[] = []
  let isCommitting = false
  const follow: Run = (statement) =>
    isCommitting ? send(statement) : new Promise((resolve) => following.push(() => resolve(send(statement))))
  let spoilt = false
  try {
    const result = await work({
      db: heardBy(note, createSql(send)),
      later: heardBy(note, createSql(hold)),
      afterwards: createSql(follow),
    })
    isCommitting = true
    const commit = send(bare('commit'))
    for (const sendNext of following) sendNext()
    await Promise.all([commit, end()])
    for (const change of changes.values()) onChange(change)
    return result
  } catch (error) {
    await end()
    spoilt = await connection.query('rollback').then(
      () => false,
      () => true,
    )
    throw error
  } finally {
    connection.release(spoilt)
  }
}
