import { randomUUID } from 'node:crypto'
import { NO_MARK } from '@turnkeep/contracts'
import { type Database, findUnreadableItems, openDatabase } from '@turnkeep/db'
import { COPY_FORMAT } from '@turnkeep/runtime'
import { sql } from 'kysely'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { changeTurn } from '../../gateway/src/core/turns/locked-conversation.ts'
import { remember } from '../../gateway/src/features/memory/recall.ts'
import { forgetMemory, type Owner, writeMemory } from '../../gateway/src/features/memory/writing.ts'
import { queryOf, termsOf } from '../../gateway/src/features/search/terms.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase, onBothDatabases } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { generate, plainWords, referenceSearch } from './corpus.ts'
import { admin, configOf, load, recaller } from './store.ts'

const agents = {
  helper: { knowledge: 'handbook', tools: { allow: ['memory_write'] } },
  ranked: { memory: { recall: 10 } },
  crowded: {},
  asking: { tools: { allow: ['memory_*'], ask: ['memory_write'] } },
  choosy: {
    tools: { allow: ['memory_*'], deny: [{ tool: '*', when: { input: { text: { glob: '*PIN*' } } } }] },
  },
}
const config = configOf(agents)

test('a message of any size is searched for by a bounded number of terms, from both of its ends', () => {
  const paste = Array.from({ length: 150_000 }, (_, at) => `w${at}`).join(' ')
  const { text, terms } = queryOf(`opening ${paste} question`)
  expect([text.length, terms.length]).toEqual([4001, 200])
  expect(terms).toEqual(expect.arrayContaining(['open', 'question']))
})

onBothDatabases('recall', (kind) => {
  let database: Database
  let recall: ReturnType<typeof recaller>
  let turn: { id: string; conversationId: string; workspaceId: string }

  beforeAll(async () => {
    const [model, location] = [await startModelServer(), await newDatabase(kind)]
    const node = await startInProcess(location, configFor(model, { agents }))
    turn = { ...(await (await node.api.as('app', { name: 'shop' })).ask('hello')), workspaceId: 'default' }
    for (const collection of ['handbook', 'payroll']) {
      await node.api.ok('POST', '/knowledge/documents', {
        collection,
        name: 'a.md',
        text: `The ${collection} covers leave.`,
      })
    }
    await node.stop().then(model.close)
    database = await openDatabase(location, console.error)
    recall = recaller(database, config)
  })
  afterAll(() => database.close())

  const recalled = async (...args: Parameters<typeof recall>) =>
    (await recall(...args)).memories.map(({ text }) => text)
  const ownerOf = (audience: Owner['audience']) => ({ workspaceId: 'default', agent: 'helper', audience })
  async function write(owner: Owner, text: string, replaces?: string) {
    const source = { kind: 'api', principal: admin } as const
    const memory = await database.transaction(({ db }) =>
      writeMemory(db, owner, { text, source, mark: NO_MARK, replaces }),
    )
    if (typeof memory === 'string') throw new Error(memory)
    return memory.id
  }

  test('ranks as BM25 over stems does, and finds more than BM25 over plain words', async () => {
    const { texts, questions } = generate(1000, 40)
    await load(database, 'ranked', texts)
    const [plain, stemmed] = [referenceSearch(texts, plainWords), referenceSearch(texts, termsOf)]
    let lead = 0
    for (const { text, answer } of questions) {
      const found = await recalled(text, { agent: 'ranked' })
      expect(found).toEqual(stemmed(text, 10))
      lead += Number(found.includes(answer)) - Number(plain(text, 10).includes(answer))
    }
    expect(lead).toBeGreaterThan(0)
  })

  test('counts common words in full for the best items, when they are too many to read', async () => {
    const common = Array.from({ length: 20 }, (_, at) => `w${at}`).join(' ')
    const fillers = Array.from({ length: 1000 }, (_, at) => `${common} n${at}`)
    // These differ only in the commonest word, and are too long to be among its postings that are read.
    const pair = ['w19', 'x19'].map((word) => `rare ${word}${' padding'.repeat(30)}`)
    await load(database, 'crowded', [...pair, ...fillers])
    expect((await recalled(`rare ${common}`, { agent: 'crowded' })).slice(0, 2)).toEqual(pair)
  })

  test('gives each place its own memories and the agent-wide, and passages of bound collections', async () => {
    const audiences = ['workspace', 'person:ann', 'person:bob', 'channel:one', 'service:shop'] as const
    for (const audience of audiences) await write(ownerOf(audience), `leave ${audience}`)
    const heard = async (place: object) =>
      (await recalled('Any leave?', place)).map((text) => text.slice(6)).sort()
    expect(await heard({ audience: 'person:ann', issuer: 'shop' })).toEqual(['person:ann', 'workspace'])
    expect(await heard({ audience: 'channel:one' })).toEqual(['channel:one', 'workspace'])
    expect(await heard({ audience: 'workspace', issuer: 'shop' })).toEqual(['service:shop', 'workspace'])
    expect(await heard({ audience: 'workspace', issuer: 'bank' })).toEqual(['workspace'])
    expect(await recall('leave', { workspaceId: 'away' })).toEqual({
      memories: [],
      passages: [],
      mark: NO_MARK,
    })
    expect((await recall('leave')).passages).toEqual([
      {
        id: expect.any(String),
        collection: 'handbook',
        document: 'a.md',
        text: 'The handbook covers leave.',
      },
    ])
  })

  test('knows what was withdrawn, and keeps no word of it', async () => {
    const owner = ownerOf('person:cy')
    const [kept, forgotten, corrected] = [
      await write(owner, 'cy hums'),
      await write(owner, 'cy zebra zebra'),
      await write(owner, 'cy zebra yak'),
    ]
    await database.transaction(({ db }) => forgetMemory(db, owner, forgotten, admin))
    await write(owner, 'cy sings', corrected)
    const never = randomUUID()
    const missing = async (workspaceId: string, ids: string[]) =>
      (await findUnreadableItems(database.sql, { id: never, workspaceId }, { ...COPY_FORMAT, ids })).map(
        ({ id }) => id,
      )
    expect(await missing('default', [kept, forgotten, corrected, never])).toEqual([
      forgotten,
      corrected,
      never,
    ])
    expect(await missing('away', [kept])).toEqual([kept])

    const { rows } = await sql`
      select term, terms.items, shelves.items as total, shelves.length,
        (select count(*)::int from turnkeep.postings where shelf_id = id) as postings
      from turnkeep.terms join turnkeep.shelves on id = shelf_id where audience = 'person:cy' order by term`.execute(
      database.sql,
    )
    const totals = { total: 2, length: 4, postings: 4 }
    expect(rows).toEqual([
      { term: 'cy', items: 2, ...totals },
      { term: 'hum', items: 1, ...totals },
      { term: 'sing', items: 1, ...totals },
    ])
  })

  test('gains facts before a compaction, for that audience, only where the policy plainly allows it', async () => {
    let toolLists: string[][] = []
    const save = (agent: keyof typeof agents, ...texts: string[]) =>
      database.transaction((handles) =>
        changeTurn(
          { ...handles, queue: database.queue, hint() {}, withCommit() {}, listenersOf: () => [] },
          turn,
          (conversation, row) =>
            remember(
              conversation,
              { ...row, authority: { ...row.authority, toolLists } },
              texts,
              config.agents[agent] as never,
            ),
        ),
      )
    await save('helper', 'locker one', 'locker one', ' ')
    await save('asking', 'locker two')
    await save('ranked', 'locker three')
    await save('choosy', 'locker PIN', 'locker four')
    toolLists = [['lookup']]
    await save('helper', 'locker five')
    expect(await recalled('locker', { audience: 'workspace', issuer: 'shop' })).toEqual([
      'locker four',
      'locker one',
    ])
    expect(await recalled('locker')).toEqual([])
  })
})
