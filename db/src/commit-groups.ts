/**
 * Commits that are due together share one transaction, and so one round trip and one write to the disk. Nothing waits
 * for a group to fill: a group is whatever became due while the one before it was under way.
 *
 * Each member is a whole transaction on a conversation of its own, and needs no answer before its commit. Two members
 * on the same conversation would fail the statement that advances it, and so end up in different groups.
 */
import pg from 'pg'
import {
  type Engine,
  MERGE_STAGES,
  NO_RESULT,
  OutageError,
  type QueryResult,
  type Statement,
  withoutValues,
} from './engine.ts'

const MAX_MEMBERS = 64
/** A group that takes longer than this no longer holds back the next. */
const MAX_WAIT_FOR_EARLIER_GROUP_MS = 10
/** A member that would have to wait longer for a lock leaves, and waits in a transaction of its own. */
const LOCK_TIMEOUT_MS = 100

const OPENING = ['begin', `set local lock_timeout = ${LOCK_TIMEOUT_MS}`].map(withoutValues)
const COMMIT = withoutValues('commit')

/** The SQLSTATEs of a lock time-out and a deadlock. */
const BLOCKED_STATES: readonly unknown[] = ['55P03', '40P01']

/** The commit met a row that another transaction has locked. Nothing was written. */
class BlockedError extends Error {
  override readonly name = 'BlockedError'
}

/** Whether a commit failed because the database refused one of its statements, so that nothing was written. */
export function wasRolledBack(error: unknown): boolean {
  return error instanceof BlockedError || error instanceof pg.DatabaseError
}

interface Member {
  statements: readonly Statement[]
  resolve(results: QueryResult[]): void
  reject(error: unknown): void
}

/** Statements with the same key run as one. Undefined for a statement that runs for each member that gives it. */
function sharedKeyOf({ text, values, mergesAt, isCheck }: Statement): string | undefined {
  return mergesAt ? text : isCheck ? `${JSON.stringify(values)} ${text}` : undefined
}

function rankOf({ mergesAt }: Statement): number {
  return mergesAt === 'fence' ? -1 : mergesAt ? MERGE_STAGES.indexOf(mergesAt) : 0
}

function combine([first, ...others]: [Statement, ...Statement[]]): Statement {
  if (!first.mergesAt || others.length === 0) return first
  const items = [first, ...others].map(({ values: [array] }) => String(array).slice(1, -1))
  return { ...first, values: [`[${items.join(',')}]`] }
}

/** The members' statements, in lists of those that run as one. Unless they merge, a member's keep their order. */
function arrange(members: readonly Member[]): [Statement, ...Statement[]][] {
  const lists = new Map<string | Statement, [Statement, ...Statement[]]>()
  for (const statement of members.flatMap(({ statements }) => statements)) {
    const key = ((statement.mergesAt || members.length > 1) && sharedKeyOf(statement)) || statement
    const list = lists.get(key)
    if (list) list.push(statement)
    else lists.set(key, [statement])
  }
  return [...lists.values()].sort(([a], [b]) => rankOf(a) - rankOf(b))
}

async function commitTogether(engine: Engine, members: readonly Member[]): Promise<void> {
  const lists = arrange(members)
  const connection = await engine.connect()
  let results: QueryResult[]
  try {
    results = await connection.batch([...OPENING, ...lists.map(combine), COMMIT])
    connection.release()
  } catch (error) {
    await connection.query('rollback').then(
      () => connection.release(),
      () => connection.release(true),
    )
    const isBlocked = error instanceof OutageError && BLOCKED_STATES.includes(Object(error.cause).code)
    throw isBlocked ? new BlockedError(error.message) : error
  }
  const resultOf = new Map<Statement, QueryResult | undefined>()
  for (const [index, list] of lists.entries())
    for (const statement of list) resultOf.set(statement, results[OPENING.length + index])
  for (const { statements, resolve } of members)
    resolve(statements.map((each) => resultOf.get(each) ?? NO_RESULT))
}

async function commit(engine: Engine, members: readonly Member[]): Promise<void> {
  try {
    await commitTogether(engine, members)
  } catch (error) {
    // After an outage the group may have committed, so no member may be sent again.
    if (error instanceof OutageError || members.length === 1) for (const { reject } of members) reject(error)
    // One member spoilt the group. Each half tries by itself, until that member is alone.
    else {
      const half = members.length >> 1
      await Promise.all([members.slice(0, half), members.slice(half)].map((part) => commit(engine, part)))
    }
  }
}

/** Commits a transaction's statements, and gives their results in the same order. */
export type CommitInGroup = (statements: readonly Statement[]) => Promise<QueryResult[]>

export function groupCommits(engine: Engine): CommitInGroup {
  const due: Member[] = []
  let isSending = false

  async function sendAll(): Promise<void> {
    while (due.length > 0) {
      await new Promise<void>((next) => {
        const timer = setTimeout(next, MAX_WAIT_FOR_EARLIER_GROUP_MS)
        void commit(engine, due.splice(0, MAX_MEMBERS)).then(() => {
          clearTimeout(timer)
          next()
        })
        if (due.length > 0) next()
      })
    }
    isSending = false
  }

  return (statements) =>
    new Promise((resolve, reject) => {
      due.push({ statements, resolve, reject })
      if (!isSending) setImmediate(sendAll)
      isSending = true
    })
}
