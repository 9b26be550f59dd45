/** A transaction that spends few round trips: statements that are given without waiting travel together. */
import type { Change } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { type ChangeListener, heardBy } from './changes.ts'
import { type Connection, type Engine, NO_RESULT, type QueryResult, type Statement } from './engine.ts'
import type { AfterCommit, WriteBuffer } from './sql.ts'
import { asAfterCommit, asWriteBuffer, createSql, type Run, write } from './sql.ts'
import type { Sql } from './tables.ts'

export interface SqlTransaction {
  db: Sql
  buffered: WriteBuffer
  /**
   * Runs `read` right behind the commit, in the same round trip, so that it holds no lock. `take` gets the answer
   * before the transaction resolves. If the read fails, the transaction rejects although it has committed.
   */
  readAfterCommit<A>(read: (db: AfterCommit) => Promise<A>, take: (answer: A) => void): void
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
  const readsAfterCommit: (() => Promise<void>)[] = []
  let spoilt = false
  try {
    const result = await work({
      db: heardBy(note, createSql(send)),
      buffered: asWriteBuffer(heardBy(note, createSql(hold))),
      readAfterCommit: (read, take) =>
        void readsAfterCommit.push(() => read(asAfterCommit(createSql(send))).then(take)),
    })
    await Promise.all([send(bare('commit')), ...readsAfterCommit.map((read) => read()), end()])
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

/** Runs reads that all see the database as it was at one moment. */
export function readAtOneMoment<T>(engine: Engine, read: (db: Sql) => Promise<T>): Promise<T> {
  async function work({ db, buffered }: SqlTransaction): Promise<T> {
    await write(buffered, () => sql`set transaction isolation level repeatable read`)
    return read(db)
  }
  return transaction(engine, work, () => {})
}
