/** A transaction that spends few round trips: statements that are given without waiting travel together. */
import type { Change } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { type ChangeListener, withChangeListener } from './changes.ts'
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

const withoutValues = (text: string): Statement => ({ text, values: [] })

/**
 * Batches a transaction's statements. `buffer` only queues a statement. `send` queues one and sends the queue on the
 * next tick, together with whatever else was queued by then. After one failure, all later statements fail.
 */
function createBatcher(connection: Connection): { buffer: Run; send: Run; end(): Promise<void> } {
  let queued = [withoutValues('begin')]
  let next: Promise<QueryResult[]> | undefined
  let last: Promise<unknown> = Promise.resolve()
  let isOver = false

  function flush(): Promise<QueryResult[]> {
    const statements = queued
    queued = []
    next = undefined
    return connection.batch(statements)
  }

  function enqueue(statement: Statement): number {
    // Such a statement, as from the other branch of a failed `Promise.all`, would commit by itself.
    if (isOver) throw new Error('A statement came after its transaction had ended')
    return queued.push(statement) - 1
  }

  return {
    async buffer(statement) {
      enqueue(statement)
      return NO_RESULT
    },
    async send(statement) {
      const index = enqueue(statement)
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
  const { buffer, send, end } = createBatcher(connection)
  const changes = new Map<string, Change>()
  const collectChange: ChangeListener = (change) => void changes.set(JSON.stringify(change), change)
  const readsAfterCommit: (() => Promise<void>)[] = []
  let isDirty = false
  try {
    const result = await work({
      db: withChangeListener(collectChange, createSql(send)),
      buffered: asWriteBuffer(withChangeListener(collectChange, createSql(buffer))),
      readAfterCommit: (read, take) =>
        void readsAfterCommit.push(() => read(asAfterCommit(createSql(send))).then(take)),
    })
    await Promise.all([send(withoutValues('commit')), ...readsAfterCommit.map((read) => read()), end()])
    for (const change of changes.values()) onChange(change)
    return result
  } catch (error) {
    await end()
    isDirty = await connection.query('rollback').then(
      () => false,
      () => true,
    )
    throw error
  } finally {
    connection.release(isDirty)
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
