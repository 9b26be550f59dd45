import { randomUUID } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import {
  advanceConversation,
  type Database,
  ensureConversation,
  ensureWorkspaces,
  forgetPlaces,
  insertTurn,
  notePlace,
  OutageError,
  openDatabase,
  openSums,
  readSums,
  recentPlaces,
  reserveCall,
} from '@turnkeep/db'
import fc from 'fast-check'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { compiled } from '../../db/src/sql.ts'
import { alwaysOnBothDatabases, newDatabase } from '../rig/databases.ts'

const fetchAll = { queue: 'turns', limit: 100, skipWorkspaces: [], interactiveOnly: false }
const job = (fields = {}) => ({ id: randomUUID(), workspaceId: 'w', lane: 'interactive', ...fields })

alwaysOnBothDatabases('storage', (kind) => {
  let db: Database
  beforeAll(async () => {
    db = await openDatabase(await newDatabase(kind), expect.unreachable)
    await ensureWorkspaces(db.sql, ['w'])
  })
  afterAll(() => db.close())
  const take = (fields = {}) => db.transaction((unit) => db.queue.take(unit, { ...fetchAll, ...fields }))

  test('refuses a second live turn in a conversation, even while the first is back in the queue', async () => {
    const names = { key: 'k', agent: 'a', surface: 's', issuer: 'i', openedBy: 'o', audience: 'workspace' }
    const id = await ensureConversation(db.sql, { id: randomUUID(), workspaceId: 'w', ...names })
    const input = {
      mode: 'collect',
      authority: { principal: {}, toolLists: [] },
      route: {},
      pending: [],
      inputBytes: 0,
    }
    const add = (fields) => insertTurn(db.sql, { ...job(), conversationId: id, ...input, ...fields })
    await add({ firstSeq: 1, status: 'queued', attempt: 1 })
    await add({ firstSeq: 2, status: 'queued' })
    await expect(add({ firstSeq: 3, status: 'running', attempt: 1, nodeId: id })).rejects.toThrow(
      /one_live_turn/,
    )
  })

  test('forgets the places of a surface that have long been quiet', async () => {
    const ref = { workspaceId: 'w', surface: 'chat' }
    for (const thread of ['old', 'recent'])
      await notePlace(db.sql, ref, { id: thread, channel: 'c', thread, isDirect: false, at: new Date() })
    await sql`update turnkeep.places set updated_at = now() - interval '11 days' where thread = 'old'`.execute(
      db.sql,
    )
    await forgetPlaces(db.sql, 10)
    expect((await recentPlaces(db.sql, ref, 10)).map(({ thread }) => thread)).toEqual(['recent'])
  })

  test('takes any text, as text and in JSON', async () => {
    const texts = fc.string({
      unit: fc.constantFrom('\0', '\ud83d', '\ude00', '\\', 'u0000', '"', "'", '{', 'é'),
    })
    const property = fc.asyncProperty(texts, async (text) => {
      const query = sql`select ${text}::text as plain, ${[text]}::text[] as list, ${{ text }}::jsonb as json`
      const clean = text.toWellFormed().replaceAll('\0', '\ufffd')
      expect((await query.execute(db.sql)).rows).toEqual([
        { plain: clean, list: [clean], json: { text: clean } },
      ])
    })
    await fc.assert(property, { seed: 1, numRuns: 200 })
  })

  test('rolls back only the transactions that fail, through either library, among others that commit', async () => {
    const failures = [
      ({ db: tx }) => sql`select 1 / 0`.execute(tx),
      ({ db: tx }) => db.queue.enqueue(tx, 'turns', job({ id: 'no uuid' })),
      async () => Promise.reject(new Error('changed its mind')),
    ]
    const enqueue = (turn, then) =>
      db.transaction(async ({ db: tx }) => {
        await db.queue.enqueue(tx, 'turns', turn)
        await then?.(tx)
      })
    const kept = failures.map(() => job())
    await Promise.all(
      failures.flatMap((fail, index) => [
        expect(enqueue(job(), fail)).rejects.toThrow(),
        expect(db.queue.enqueue(db.sql, 'turns', job({ id: 'no uuid' }))).rejects.toThrow(),
        enqueue(kept[index]),
      ]),
    )
    expect((await take()).sort()).toEqual(kept.map(({ id }) => id).sort())
  })

  test('lets no statement slip in behind a rollback', async () => {
    await sql`create table turnkeep.stragglers (n int)`.execute(db.sql)
    let straggler: Promise<unknown> | undefined
    const failing = db.transaction(async ({ db: tx }) => {
      // The rollback queues behind this, so it is still unanswered when the straggler comes.
      void sql`select pg_sleep(0.05)`.execute(tx)
      await setImmediate()
      straggler = setImmediate()
        .then(() => sql`insert into turnkeep.stragglers values (1)`.execute(tx))
        .catch((error) => error.message)
      throw new Error('refused')
    })
    await expect(failing).rejects.toThrow('refused')
    expect(await straggler).toContain('after its transaction had ended')
    expect((await sql`select * from turnkeep.stragglers`.execute(db.sql)).rows).toEqual([])
  })

  test('runs a statement whose first use failed, or followed a failure', async () => {
    const divide = (by: number, tx = db.sql) => sql`select 6 / ${by}::integer as first_use`.execute(tx)
    const follower = (tx = db.sql) => sql`select ${'x'}::text as after_it`.execute(tx)
    const both = db.transaction(({ db: tx }) => Promise.all([divide(0, tx), follower(tx)]))
    await expect(both).rejects.toThrow('division by zero')
    expect((await divide(2)).rows).toEqual([{ firstUse: 3 }])
    expect((await follower()).rows).toEqual([{ afterIt: 'x' }])
  })

  test('gives each of the reads that share a round trip its own answer, or its own failure', async () => {
    const divide = compiled((_, { by }: { by: number }) => sql`select 6 / ${by}::integer as share`)
    const answers = (divisors: number[]) =>
      Promise.all(divisors.map((by) => divide(db.sql, { by }).catch((error) => error.message)))
    expect(await answers([1, 2, 3])).toEqual([[{ share: 6 }], [{ share: 3 }], [{ share: 2 }]])
    expect(await answers([1, 0, 3])).toEqual([[{ share: 6 }], 'division by zero', [{ share: 2 }]])
  })

  test.each([{ tokens: 250 }, { cost: 2.5 }])(
    'lets no race of reservations pass a ceiling of %o',
    async (most) => {
      const names = {
        key: 'sums',
        agent: 'a',
        surface: 's',
        issuer: 'i',
        openedBy: 'o',
        audience: 'workspace',
      }
      const conversationId = await ensureConversation(db.sql, {
        id: randomUUID(),
        workspaceId: 'w',
        ...names,
      })
      const scope = randomUUID()
      await openSums(db.sql, 'w', [scope])
      const call = {
        workspaceId: 'w',
        conversationId,
        turnId: randomUUID(),
        agent: 'a',
        scopes: [scope],
        payerId: null,
      }
      const about = { purpose: 'step', model: 'm', report: {}, afterSeq: 0, frame: 'f' }
      const size = { inputTokens: 60, outputTokens: 40, cost: 1 }
      const reserve = () =>
        db.transaction(({ buffered }) =>
          reserveCall(buffered, { id: randomUUID(), ...call, ...about, ...size }, [{ scope, ...most }]),
        )
      const outcomes = await Promise.all(
        [1, 2, 3, 4].map(() =>
          reserve().then(
            () => 'made',
            ({ code }) => code === 'TK001',
          ),
        ),
      )
      expect(outcomes.sort()).toEqual(['made', 'made', true, true])
      expect(await readSums(db.sql, 'w', [scope])).toEqual([{ scope, tokens: 200, cost: 2 }])
    },
  )

  test('commits nothing when events that travel with the commit cannot be written', async () => {
    const turn = job()
    const unwritable = [{ type: 'diagnostic', turnId: null, data: { size: 1n } }]
    const failing = db.transaction(async ({ db: tx, pipeline }) => {
      await db.queue.enqueue(tx, 'turns', turn)
      advanceConversation(pipeline, { id: turn.id, workspaceId: 'w', lastSeq: 0 }, unwritable).catch(() => {})
    })
    await expect(failing).rejects.toThrow(/BigInt/)
    expect(await take()).toEqual([])
  })

  test('goes on reading a table that a newer node has widened', async () => {
    await sql`create table turnkeep.widened as select 1 as a`.execute(db.sql)
    const read = () => sql`select * from turnkeep.widened where a = ${1}`.execute(db.sql)
    await read()
    await sql`alter table turnkeep.widened add b int`.execute(db.sql)
    const { rows } = await read().catch((error) =>
      error instanceof OutageError ? read() : Promise.reject(error),
    )
    expect(rows).toEqual([{ a: 1, b: null }])
  })

  test('keeps one job for a turn, and puts it back when its claim rolls back', async () => {
    const turn = job()
    for (const _ of [1, 2]) await db.queue.enqueue(db.sql, 'turns', turn)
    const failing = db.transaction(async (unit) => Promise.reject(await db.queue.take(unit, fetchAll)))
    await expect(failing).rejects.toEqual([turn.id])
    expect([await take(), await take()]).toEqual([[turn.id], []])
  })

  test('gives out interactive jobs first, and keeps background ones back when asked to', async () => {
    const [older, newer] = [job({ lane: 'background' }), job()]
    for (const turn of [older, newer]) await db.queue.enqueue(db.sql, 'turns', turn)
    expect(await take({ limit: 1 })).toEqual([newer.id])
    expect([await take({ interactiveOnly: true }), await take()]).toEqual([[], [older.id]])
  })
})
