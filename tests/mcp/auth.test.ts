import { randomUUID } from 'node:crypto'
import { test } from 'vitest'
import { fromParts } from '../../cli/src/doctor/finding.ts'
import { person, signIn } from '../connections/scene.ts'
import { startCluster } from '../rig/cluster.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { actionsOf, approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { startNotesServer } from './notes-server.ts'
import { stdioShop } from './peers.ts'

async function start(
  context,
  { auth = { type: 'oauth' }, tools = { allow: 'notes_*' }, server = {}, ...state } = {},
) {
  const notes = Object.assign(await startNotesServer(), state)
  context.onTestFinished(notes.close)
  const { model, join } = await startCluster(context, eitherDatabase, {
    agents: { helper: { tools }, bare: {} },
    mcpServers: { notes: { ...(!server.command && { url: notes.url }), auth, ...server } },
  })
  const node = await join()
  /** The turn once it has ended or waits. */
  async function call(who, ...steps) {
    const receipt = await who.send(plan(model, ...steps.map((step) => [step])))
    return { ...(await who.settled(receipt)), ...receipt }
  }
  async function promptOf(who, fields?: object) {
    const message = `hello ${randomUUID()}`
    await who.ask(message, fields)
    const { body } = model.callsWith(message)[0]
    return { text: JSON.stringify(body), tools: body.tools?.map((tool) => tool.function.name) ?? [] }
  }
  const [ana, ben] = [await person(node.api, 'ana'), await person(node.api, 'ben')]
  const alerts = async () => (await node.api.ok('GET', '/alerts')).items
  return { ...node, notes, service: notes.service, ana, ben, call, promptOf, alerts, join }
}

const SEARCH = ['notes_search', { query: 'plans' }]

test('the doctor finds nothing wrong with a server that lists its tools only to those who connect', async (context) => {
  const { api, ana, promptOf } = await start(context)
  await promptOf(ana)
  const finding = await until('the server is reported', async () =>
    fromParts(await api.ok('GET', '/capabilities')).find(
      ({ check, status }) => check === 'mcp' && status !== 'skip',
    ),
  )
  context
    .expect(finding)
    .toMatchObject({ status: 'ok', detail: 'It lists its tools only with a credential.', fix: null })
})

test('each person is offered their own tools, and only the way to connect before that', async (context) => {
  const { expect } = context
  const { api, ana, ben, service, call, promptOf, alerts, logs, notes } = await start(context)
  expect((await promptOf(ana)).tools).toEqual(['notes_connect'])
  expect([
    (await promptOf(await api.as('user', { user: 'cy', agents: ['bare'] }), { agent: 'bare' })).tools,
    (await promptOf(api)).tools,
  ]).toEqual([[], []])
  expect((await call(api, SEARCH)).reply).toContain('not asked for by a person')

  const turn = await call(ana, ['notes_connect'], ['notes_of_ana'])
  expect(turn.waitingFor).toBe('connection')
  await signIn(ana, service, 'ana')
  expect((await ended(ana, turn)).reply).toMatch(/^notes is connected.*\nana \{\} Bearer \[redacted\]$/)
  const own = await promptOf(ana)
  expect(own.tools).toEqual(['notes_connect_tool', 'notes_of_ana', 'notes_search', 'notes_write'])
  expect(own.text).toContain('These are the notes of ana.')
  expect((await promptOf(ben)).text).not.toMatch(/of.ana/)
  await signIn(ben, service, 'ben')
  expect((await promptOf(ben)).text).not.toMatch(/of.ana/)
  await call(ben, SEARCH)
  expect(notes.calls.map(({ account }) => account)).toEqual(['ana', 'ben'])

  const seenByOperators = JSON.stringify([
    await api.ok('GET', '/capabilities'),
    await api.ok('GET', '/agents/helper'),
  ])
  expect(seenByOperators).not.toMatch(/of.ana/)
  await until(
    'the server counts as up',
    async () => (await api.ok('GET', '/capabilities')).mcpServers[0].status === 'ok',
  )
  expect(await alerts()).toEqual([])
  const everything = JSON.stringify([own.text, logs, notes.calls, await api.events(turn)])
  for (const token of service.accessTokens.keys()) expect(everything).not.toContain(token)
})

test('a call of an unlisted tool waits through a restart, and is then checked and approved as the real one', async (context) => {
  const { expect } = context
  const first = await start(context, { tools: { ask: 'notes_search' } })
  const [good, bad] = [await first.call(first.ana, SEARCH), await first.call(first.ana, ['notes_search'])]
  expect([good.waitingFor, bad.waitingFor]).toEqual(['connection', 'connection'])
  expect((await first.call(first.ana, ['notes_write'])).reply).toMatch(/^Denied/)
  await first.stop()

  const { api } = await first.join()
  const ana = await person(api, 'ana')
  await signIn(ana, first.service, 'ana')
  expect((await ended(ana, bad)).reply).toMatch(/invalid arguments.*query/)
  await decide(api, await approvalOf(api, good), 'approve')
  expect((await ended(ana, good)).reply).toContain('ana {"query":"plans","limit":5}')
  expect(first.notes.calls).toHaveLength(1)
})

test('tools that are listed to anyone are offered, and their calls wait', async (context) => {
  const { ana, service, call, promptOf } = await start(context, { listsToAll: true })
  context
    .expect((await promptOf(ana)).tools)
    .toEqual(context.expect.arrayContaining(['notes_connect', 'notes_search']))
  const turn = await call(ana, SEARCH)
  context.expect(turn.waitingFor).toBe('connection')
  await signIn(ana, service, 'ana')
  context.expect((await ended(ana, turn)).reply).toMatch(/^ana /)
})

test('a refreshed token keeps its session, a lapsed one asks again, and another account gets a new session', async (context) => {
  const { expect } = context
  const { ana, service, call, notes, promptOf } = await start(context)
  await signIn(ana, service, 'ana')
  await call(ana, SEARCH)
  service.accessTokens.clear()
  expect((await call(ana, SEARCH)).reply).toMatch(/^ana /)
  expect([notes.sessions.size, service.grantTypes]).toEqual([1, ['authorization_code', 'refresh_token']])

  await signIn(ana, service, 'second')
  expect((await promptOf(ana)).tools).toContain('notes_of_second')
  service.endGrants()
  const turn = await call(ana, SEARCH)
  expect(turn.waitingFor).toBe('connection')
  await signIn(ana, service, 'ana')
  await ended(ana, turn)
  expect(notes.calls.map(({ account }) => account)).toEqual(['ana', 'ana', 'ana'])
})

test('a token that is refused when a session opens is refreshed, and scopes are asked for to list and to call', async (context) => {
  const { expect } = context
  const { api, ana, service, call, notes } = await start(context, { scopeToList: 'list' })
  await signIn(ana, service, 'ana')
  service.accessTokens.clear()
  const turn = await call(ana, ['notes_write'])
  expect([turn.waitingFor, service.grantTypes.at(-1)]).toEqual(['connection', 'refresh_token'])
  await signIn(ana, service, 'ana')
  const requests = async () => (await api.events(turn)).filter(({ type }) => type === 'connection.requested')
  await until('it asks again', async () => (await requests()).length === 2)
  await signIn(ana, service, 'ana')
  await ended(ana, turn)
  expect([(await actionsOf(api, turn))[0].status, notes.calls.length]).toEqual(['succeeded', 1])
  expect((await ana.ok('GET', '/connections')).items[0].scopes).toEqual(['read', 'list', 'write'])
})

test('a server that fails with a shared token raises an alert that does not hold the token', async (context) => {
  const { expect } = context
  const scene = await start(context, { auth: { type: 'token', identity: 'shared' }, status: 500 })
  const { api, ana, service, call, alerts, logs, notes, promptOf } = scene
  for (const token of ['the-first-token', 'the-second-token'])
    service.accessTokens.set(token, { account: 'team', scope: '' })
  await api.ok('PUT', '/connections/notes', { secret: 'the-first-token' })
  expect((await call(ana, SEARCH)).reply).toContain('is not available now')
  const alert = await until('there is an alert', async () => (await alerts())[0])
  expect(alert.detail).toContain('Refused: Bearer [redacted]')
  expect(logs.join()).not.toContain('the-first-token')

  notes.status = 0
  await api.ok('PUT', '/connections/notes', { secret: 'the-second-token' })
  expect((await promptOf(api)).tools).toContain('notes_of_team')
})

test('client credentials need nobody to connect', async (context) => {
  const auth = { type: 'client-credentials', clientId: 'configured', clientSecret: 'the-configured-secret' }
  const { api, call, service } = await start(context, { auth })
  context.expect((await call(api, SEARCH)).reply).toMatch(/^the client /)
  service.accessTokens.clear()
  context.expect((await call(api, SEARCH)).reply).toMatch(/^the client /)
})

test('a process gets one person’s token in a variable, even with shared: true, and ends with the connection', async (context) => {
  const { expect } = context
  const shop = stdioShop()
  const { ana, ben, call, alerts, logs, promptOf } = await start(context, {
    auth: { type: 'token', env: 'SHOP_KEY' },
    server: { ...shop.config, args: [...shop.config.args, '--needs-key'], shared: true, logStderr: true },
  })
  const turn = await call(ana, ['notes_gossip'], ['notes_pid'])
  await ana.ok('PUT', '/connections/notes', { secret: 'the-key-of-ana' })
  await ben.ok('PUT', '/connections/notes', { secret: 'the-key-of-ben' })
  const [said, pid] = (await ended(ana, turn)).reply.split('\n')
  expect(said).toBe('The key is [redacted]')
  expect((await call(ben, ['notes_pid'])).reply).not.toBe(pid)
  await until('its line is logged', () => logs.some((line) => line.includes('heard')))
  expect([await alerts(), logs.join().includes('the-key-of')]).toEqual([[], false])

  await ana.ok('DELETE', '/connections/notes')
  expect((await promptOf(ana)).tools).toEqual(['notes_connect'])
  await until('her process has ended', () => !shop.alive().includes(Number(pid)))
})
