import { randomUUID } from 'node:crypto'
import {
  advanceConversation,
  ensureConversation,
  ensureWorkspaces,
  findPause,
  OutageError,
  openDatabase,
  openSums,
  pauseAgent,
  readState,
  readSums,
  reserveCall,
  settleCall,
} from '@turnkeep/db'
import { sql } from 'kysely'
import { describe, expect, test } from 'vitest'
import { alwaysOnBothDatabases, hasPostgres, newDatabase } from '../rig/databases.ts'
import { holdOpen } from '../rig/locks.ts'
import { startPostgresProxy } from '../rig/postgres-proxy.ts'

async function open(context, location) {
  const db = await openDatabase(location, () => {})
  context.onTestFinished(db.close)
  await ensureWorkspaces(db.sql, ['w'])
  const stateOf = ({ row }) => readState(db.sql, { id: row.id, workspaceId: 'w' })
  async function newConversation() {
    const names = {
      key: randomUUID(),
      agent: 'a',
      surface: 's',
      issuer: 'i',
      openedBy: 'o',
      audience: 'workspace',
    }
    return stateOf({
      row: { id: await ensureConversation(db.sql, { id: randomUUID(), workspaceId: 'w', ...names }) },
    })
  }
  /** Appends one event on condition that the state is current, and gives what was stored or the error. */
  async function append(state, also = async (_tx) => {}) {
    const event = { type: 'notice', turnId: null, data: { code: 'test', text: state.row.id } }
    let advanced: Promise<unknown>
    async function work(tx) {
      await also(tx)
      advanced = advanceConversation(tx.pipeline, state.row, [event])
    }
    return db.transaction(work, state).then(
      () => advanced,
      (error) => error,
    )
  }
  return {
    db,
    append,
    conversations: (count: number) => Promise.all(Array.from({ length: count }, newConversation)),
    lastSeqs: async (states) => (await Promise.all(states.map(stateOf))).map(({ row }) => row.lastSeq),
  }
}

const transactionOf = ({ state }) => state.version.split(' ')[0]

function reservation({ row }, tokens: number) {
  const call = {
    id: randomUUID(),
    workspaceId: 'w',
    conversationId: row.id,
    turnId: randomUUID(),
    agent: 'a',
  }
  const about = {
    purpose: 'step',
    model: 'm',
    report: {},
    afterSeq: 0,
    frame: 'f',
    scopes: ['day'],
    payerId: null,
  }
  return { ...call, ...about, inputTokens: tokens, outputTokens: 0, cost: null }
}

alwaysOnBothDatabases('commits that are due together', (kind) => {
  test('share a transaction, and each gets its own answer', async (context) => {
    const { append, conversations } = await open(context, await newDatabase(kind))
    const states = await conversations(5)
    const results = await Promise.all(states.map((state) => append(state)))
    expect(new Set(results.map(transactionOf)).size).toBe(1)
    expect(results.map(({ events }) => events.map(({ seq, data }) => [seq, data.text]))).toEqual(
      states.map(({ row }) => [[1, row.id]]),
    )
  })

  test('go on without a member that is outdated, is broken or assumed what is no longer so', async (context) => {
    const { db, append, conversations, lastSeqs } = await open(context, await newDatabase(kind))
    const states = await conversations(6)
    const agent = { workspaceId: 'w', agent: 'a' }
    await db.transaction(({ remembered }) => findPause(remembered, agent))
    await pauseAgent(db.sql, { ...agent, pausedBy: {}, reason: 'test' })
    await db.sql
      .updateTable('conversations')
      .set({ title: 'new' })
      .where('id', '=', states[0].row.id)
      .execute()
    const mischief = {
      2: ({ buffered }) => sql`select 1 / 0`.execute(buffered),
      5: async ({ remembered }) => expect(await findPause(remembered, agent)).toBeUndefined(),
    }
    const results = await Promise.all(states.map((state, index) => append(state, mischief[index])))
    expect(results.map(({ code }) => code)).toEqual([
      'TK001',
      undefined,
      '22012',
      undefined,
      undefined,
      'TK001',
    ])
    expect(await lastSeqs(states)).toEqual([0, 1, 0, 1, 1, 0])
  })

  test('update a daily total once, and never take it past a ceiling', async (context) => {
    const { db, append, conversations } = await open(context, await newDatabase(kind))
    await openSums(db.sql, 'w', ['day'])
    await sql`create table updates (tokens float8)`.execute(db.sql)
    await sql`create function note() returns trigger language plpgsql
      as 'begin insert into updates values (new.tokens); return null; end'`.execute(db.sql)
    await sql`create trigger note after update on spending for each row execute function note()`.execute(
      db.sql,
    )
    const ceilings = [{ scope: 'day', tokens: 1000 }]
    const states = await conversations(12)
    const calls = states.map((state) => reservation(state, 100))
    const reserve = (index) =>
      append(states[index], ({ buffered }) => reserveCall(buffered, calls[index], ceilings))
    const [first] = await Promise.all([0, 1, 2].map(reserve))
    const used = { inputTokens: 30, outputTokens: 20, cacheReadTokens: 0, cost: null }
    const settle = append(first.state, ({ buffered }) => settleCall(buffered, calls[0], 'reported', used))
    await Promise.all([settle, reserve(3)])
    expect((await sql`select tokens from updates`.execute(db.sql)).rows).toEqual([
      { tokens: 300 },
      { tokens: 350 },
    ])

    const results = await Promise.all([4, 5, 6, 7, 8, 9, 10, 11].map(reserve))
    expect(results.filter(({ code }) => code === 'TK001')).toHaveLength(2)
    expect(await readSums(db.sql, 'w', ['day'])).toEqual([{ scope: 'day', tokens: 950, cost: 0 }])
  })
})

describe.skipIf(!hasPostgres)('a group of commits', () => {
  test('waits for no member whose conversation, or any other row, is locked', async (context) => {
    const location = await newDatabase('postgres')
    const { append, conversations, lastSeqs } = await open(context, location)
    const states = await conversations(4)
    const lockBoth = 'select pg_advisory_xact_lock(5) from turnkeep.conversations where id = $1 for update'
    const lock = await holdOpen(location.url, lockBoth, states[0].row.id)
    const needsLock = ({ buffered }) => sql`select pg_advisory_xact_lock(5)`.execute(buffered)
    const results = await Promise.all(
      states.map((state, index) => append(state, index === 2 ? needsLock : undefined)),
    )
    expect([results[0].code, results[2].name]).toEqual(['TK001', 'BlockedError'])
    expect(await lastSeqs(states)).toEqual([0, 1, 0, 1])
    await lock.commit()
  })

  test('that met a lock is rolled back before its members go on, however slowly a connection ends', async (context) => {
    const location = await newDatabase('postgres')
    const { db, append, conversations } = await open(context, location)
    const [state] = await conversations(1)
    const lock = await holdOpen(location.url, 'select pg_advisory_xact_lock($1)', 5)
    const sessionOf = async () => (await sql`select pg_backend_pid() as id`.execute(db.sql)).rows[0].id
    const before = await sessionOf()
    const result = await append(state, ({ buffered }) =>
      sql`select pg_advisory_xact_lock(5)`.execute(buffered),
    )
    // The pool lends the connection that came back last. One that was closed instead may still hold its locks.
    expect([result.name, await sessionOf()]).toEqual(['BlockedError', before])
    await lock.commit()
  })

  test('whose answer is lost tells each member of an outage, and is not sent again', async (context) => {
    const network = await startPostgresProxy((await newDatabase('postgres')).url)
    context.onTestFinished(network.close)
    const { append, conversations, lastSeqs } = await open(context, { url: network.url })
    const states = await conversations(3)
    void network.cutAcknowledgement(/"type":"notice"/)
    const results = await Promise.all(states.map((state) => append(state)))
    expect(results.map((error) => error instanceof OutageError)).toEqual([true, true, true])
    expect([await lastSeqs(states), network.counts.conflicts]).toEqual([[1, 1, 1], 0])
    expect((await append(states[0])).code).toBe('TK001')
  })
})
