import type { DatabaseLocation } from '@turnkeep/db'
import { describe, expect, inject, onTestFinished, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { hasPostgres, newDatabase, newPostgres, onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { createDatabase, runSql, startPostgres } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'
import { startEmbeddingServer } from './embedding-server.ts'

/** The `bin` folder of a PostgreSQL that has pgvector, if the usual one does not. */
const { PGVECTOR_BIN } = process.env
const usualUrl = inject('postgresAdminUrl')
const usualHasPgvector =
  usualUrl && (await runSql(usualUrl, `select from pg_available_extensions where name = 'vector'`)).length > 0

async function setUp(database: DatabaseLocation, chat: object = { type: 'demo' }) {
  const server = await startEmbeddingServer()
  onTestFinished(server.close)
  async function start(embeddings: object = {}) {
    const node = await startInProcess(database, {
      providers: { local: { type: 'openai-compatible', baseUrl: server.baseUrl }, chat },
      agents: { helper: { model: 'chat/scripted', knowledge: 'notes', tools: { allow: '*_search' } } },
      embeddings: { model: 'local/first', timeout: '30s', ...embeddings },
    })
    onTestFinished(node.stop)
    return node
  }
  return { server, start }
}

const textsOf = (list: { items: { text: string }[] }) => list.items.map(({ text }) => text)
const write = (api: Api, text: string, audience?: string) =>
  api.ok('POST', '/agents/helper/memories', { text, audience })
const find = async (api: Api, q: string) =>
  textsOf(
    await api.ok('GET', `/agents/helper/memories?${new URLSearchParams({ q, audience: 'channel:one' })}`),
  )
const add = (api: Api, text: string) =>
  api.ok('POST', '/knowledge/documents', { collection: 'notes', name: 'a.md', text })
const sections = (count: number) => Array.from({ length: count }, (_, at) => `# filler ${at}`).join('\n')
const embedded = (api: Api) =>
  until('the document is embedded', async () => {
    const [document] = (await api.ok('GET', '/knowledge/documents')).items
    return document.state !== 'embedding' && document
  })

async function findsByMeaning(database: DatabaseLocation, pgvector: boolean) {
  const { api, logs } = await (await setUp(database)).start()
  expect(logs.join()).toContain(`"pgvector":${pgvector}`)
  await write(api, 'Her car is red.', 'channel:two')
  await write(api, 'The dog bites.')
  await write(api, 'Ticket 4711 is a filler.')
  const { id } = await write(api, 'His car is blue.', 'channel:one')
  await add(api, `${sections(250)}\n# It will rain`)
  expect(await embedded(api)).toMatchObject({ state: 'ready', embedded: 251 })

  expect(await find(api, 'Which vehicle?')).toEqual(['His car is blue.'])
  expect((await find(api, 'A vehicle for 4711?')).sort()).toEqual([
    'His car is blue.',
    'Ticket 4711 is a filler.',
  ])
  expect((await find(api, 'A puppy or a blue vehicle?'))[0]).toBe('His car is blue.')
  expect(await find(api, 'Taxes?')).toEqual([])
  expect(textsOf(await api.ok('GET', '/knowledge/passages?q=weather'))).toEqual(['It will rain'])
  await api.ok('DELETE', `/agents/helper/memories/${id}`)
  expect(await find(api, 'Which vehicle?')).toEqual([])
}

onBothDatabases('hybrid search', (kind) => {
  test('finds by meaning and by words, within the audience', async () =>
    findsByMeaning(await newDatabase(kind), false))
})

test.skipIf(!usualHasPgvector && !PGVECTOR_BIN)('hybrid search finds the same with pgvector', async () => {
  const own = PGVECTOR_BIN ? await startPostgres({ bin: PGVECTOR_BIN }) : undefined
  onTestFinished(() => own?.remove())
  const adminUrl = own?.adminUrl ?? usualUrl ?? ''
  const database = { url: await createDatabase(adminUrl) }
  await runSql(new URL(new URL(database.url).pathname, adminUrl).href, 'create extension vector')
  await findsByMeaning(database, true)
})

describe('embedding', () => {
  test('that hangs leaves a search its words, is not waited for again, and goes on after a restart', async () => {
    const { server, start } = await setUp(await newDatabase(eitherDatabase))
    server.fault = 'hang'
    const first = await start({ timeout: '100ms' })
    expect([await find(first.api, 'car'), server.requests]).toEqual([[], 0])
    await write(first.api, 'His car is blue.')
    await until('the model has been asked', () => server.requests === 1)
    for (const _ of [1, 2])
      expect([await find(first.api, 'car'), server.requests]).toEqual([['His car is blue.'], 2])
    await first.stop()

    server.fault = undefined
    const { api } = await start()
    await until('it is found by meaning', async () => (await find(api, 'vehicle')).length === 1)
  })

  test('brings a turn what it means, and does not fail a turn when it fails', async () => {
    const { server, start } = await setUp(await newDatabase(eitherDatabase))
    const { api } = await start()
    await add(api, 'It will rain.')
    await embedded(api)
    const given = { status: 'completed', evidence: [{ text: 'It will rain.' }] }
    expect(await api.ask('weather')).toMatchObject(given)
    server.fault = 500
    expect(await api.ask('rain')).toMatchObject(given)
  })

  test('serves the search tools too', async () => {
    const model = await startModelServer()
    onTestFinished(model.close)
    const chat = { type: 'openai-compatible', baseUrl: model.baseUrl }
    const { api } = await (await setUp(await newDatabase(eitherDatabase), chat)).start()
    await write(api, 'His car is blue.')
    await add(api, 'It will rain.')
    await embedded(api)
    const message = plan(model, [
      ['memory_search', { query: 'vehicle' }],
      ['knowledge_search', { query: 'weather' }],
    ])
    expect((await api.ask(message)).reply).toMatch(/car is blue.*\n.*will rain/)
  })

  test('waits out a model that refuses everything, and gives up only on the text to blame', async () => {
    const { server, start } = await setUp(await newDatabase(eitherDatabase))
    const { api, logs } = await start()
    server.fault = 400
    await add(api, sections(5))
    await until('it has failed', () => logs.some((line) => line.includes('Embedding has to wait')))
    server.fault = undefined
    expect(await embedded(api)).toMatchObject({ state: 'ready', embedded: 5 })

    await add(api, `# poison\n${sections(8)}`)
    expect(await embedded(api)).toMatchObject({
      state: 'failed',
      passages: 9,
      embedded: 8,
      error: expect.stringContaining('400'),
    })
    expect(server.embedded.filter((text) => text.includes('filler'))).toHaveLength(8)
    expect(textsOf(await api.ok('GET', '/knowledge/passages?q=poison'))).toEqual(['poison'])
    expect(logs.join()).not.toContain('the-private-body')
  })

  test.each([
    ['lengthy', /too long.*--ubatch-size/],
    ['crashing', /status 500/],
  ])('waits out a 500 for everything, and fails only the %s passage that causes one', async (word, error) => {
    const { server, start } = await setUp(await newDatabase(eitherDatabase))
    const { api, logs } = await start()
    server.fault = 500
    await add(api, `# ${word}\n${sections(8)}`)
    await until('it has failed', () => logs.some((line) => line.includes('Embedding has to wait')))
    server.fault = undefined
    expect(await embedded(api)).toMatchObject({
      state: 'failed',
      passages: 9,
      embedded: 8,
      error: expect.stringMatching(error),
    })
    expect(textsOf(await api.ok('GET', `/knowledge/passages?q=${word}`))).toEqual([word])
  })

  test.skipIf(!hasPostgres)('is done once by several nodes, and again for a new model', async () => {
    const { server, start } = await setUp(await newPostgres())
    const [one, two] = [await start(), await start()]
    await add(one.api, `${sections(99)}\n# It will rain`)
    await embedded(two.api)
    expect(server.embedded).toHaveLength(100)

    const { api, logs } = await start({ model: 'local/second' })
    await until('it waits for the others', () => logs.some((line) => line.includes('another model')))
    expect(server.embedded).toHaveLength(100)
    expect(textsOf(await api.ok('GET', '/knowledge/passages?q=weather'))).toEqual([])
    await Promise.all([one.stop(), two.stop()])
    await embedded(api)
    expect(textsOf(await api.ok('GET', '/knowledge/passages?q=weather'))).toEqual(['It will rain'])
  })

  test('with a provider that has none stops the start', async () => {
    const { start } = await setUp(await newDatabase(eitherDatabase))
    await expect(start({ model: 'locl/first' })).rejects.toThrow(/^embeddings.model: .*local/)
  })
})
