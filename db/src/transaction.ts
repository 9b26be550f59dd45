/**
 * A transaction that spends few round trips. It sends nothing until an answer is awaited, and then all its statements
 * so far. A conditional one that never awaits an answer is sent whole, in a group with others.
 */
import type { Change } from '@turnkeep/contracts'
import { sql } from 'kysely'
import type { CommitInGroup } from './commit-groups.ts'
import {
  type Connection,
  type Engine,
  NO_RESULT,
  type QueryResult,
  type Statement,
  withoutValues,
} from './engine.ts'
import { type ConversationState, requireUnchanged } from './queries/conversation-state.ts'
import type { RememberedReads } from './remembered-reads.ts'
import type { ChangeListener, Pipeline, WriteBuffer } from './sql.ts'
import { asPipeline, asWriteBuffer, Handle, type Run, write } from './sql.ts'
import type { Sql } from './tables.ts'

export interface SqlTransaction {
  db: Sql
  buffered: WriteBuffer
  pipeline: Pipeline
  /**
   * For reads whose answers seldom change. A conditional transaction takes the last answer with no round trip, and
   * fails if that was outdated. Any other transaction reads as it does through `db`.
   */
  remembered: Sql
}

/** What all transactions on one database share. */
export interface TransactionContext {
  engine: Engine
  onChange: ChangeListener
  commitInGroup: CommitInGroup
  reads: RememberedReads
}

interface Batcher {
  /** Queues a statement. Its answer comes once it has been sent, and never if it fails. */
  queue: Run
  /** Sends the statement on the next tick, with all that are queued by then. After one failure, all later ones fail. */
  send: Run
  hasSent(): boolean
  commit(inGroup: CommitInGroup | undefined): Promise<void>
  rollBack(): Promise<void>
}

function createBatcher(engine: Engine): Batcher {
  let queued: { statement: Statement; answer(result: QueryResult): void }[] = []
  let connection: Connection | undefined
  let next: Promise<void> | undefined
  let last: Promise<void> | undefined
  let isOver = false

  async function flush(run: CommitInGroup): Promise<void> {
    const sent = queued
    queued = []
    next = undefined
    const results = await run(sent.map(({ statement }) => statement))
    for (const [index, { answer }] of sent.entries()) answer(results[index] ?? NO_RESULT)
  }

  async function runOnOwnConnection(statements: readonly Statement[]): Promise<QueryResult[]> {
    if (connection) return connection.batch(statements)
    connection = await engine.connect()
    return (await connection.batch([withoutValues('begin'), ...statements])).slice(1)
  }

  const queue: Run = (statement) => {
    // Such a statement, as from the other branch of a failed `Promise.all`, would commit by itself.
    if (isOver) throw new Error('A statement came after its transaction had ended')
    return new Promise((answer) => queued.push({ statement, answer }))
  }

  const send: Run = async (statement) => {
    const answer = queue(statement)
    next ??= Promise.resolve(last)
      .then(() => new Promise((resolve) => process.nextTick(resolve)))
      .then(() => flush(runOnOwnConnection))
    last = next
    await next
    return answer
  }

  return {
    queue,
    send,
    hasSent: () => last !== undefined,
    async commit(inGroup) {
      const committed = inGroup && !last ? flush(inGroup) : send(withoutValues('commit'))
      isOver = true
      await committed
      connection?.release()
    },
    async rollBack() {
      isOver = true
      await last?.catch(() => {})
      await connection?.query('rollback').then(
        () => connection?.release(),
        () => connection?.release(true),
      )
    },
  }
}

/**
 * With `unchanged`, the transaction is conditional: its first statement locks that conversation, and fails unless it is
 * still in that state. It also fails if another transaction has the lock.
 */
export async function transaction<T>(
  { engine, onChange, commitInGroup, reads }: TransactionContext,
  work: (transaction: SqlTransaction) => Promise<T>,
  unchanged?: ConversationState,
): Promise<T> {
  const { queue, send, hasSent, commit, rollBack } = createBatcher(engine)
  const changes = new Map<string, Change>()
  const collecting = { onChange: (change: Change): void => void changes.set(JSON.stringify(change), change) }
  const buffer: Run = async (statement) => {
    void queue(statement)
    return NO_RESULT
  }
  const assumeOrRead: Run = async (read) => {
    // Once the transaction has a connection of its own, a real read costs little and cannot fail it.
    const known = unchanged && !hasSent() ? reads.assume(read) : undefined
    if (!known) return reads.refresh(read, send)
    void queue(known.check)
    return known.result
  }
  const buffered = asWriteBuffer(new Handle(buffer, collecting))
  let result: T
  try {
    if (unchanged) await requireUnchanged(buffered, unchanged)
    result = await work({
      db: new Handle(send, collecting),
      buffered,
      pipeline: asPipeline(new Handle(queue, collecting)),
      remembered: new Handle(send, { runCompiled: assumeOrRead }),
    })
    await commit(unchanged && commitInGroup)
  } catch (error) {
    await rollBack()
    throw error
  }
  for (const change of changes.values()) onChange(change)
  return result
}

/** Runs reads that all see the database as it was at one moment. */
export function readAtOneMoment<T>(context: TransactionContext, read: (db: Sql) => Promise<T>): Promise<T> {
  async function work({ db, buffered }: SqlTransaction): Promise<T> {
    await write(buffered, () => sql`set transaction isolation level repeatable read`)
    return read(db)
  }
  return transaction(context, work)
}
