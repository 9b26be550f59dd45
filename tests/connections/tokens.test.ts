import { test } from 'vitest'
import { hasPostgres } from '../rig/databases.ts'
import { holdOpen } from '../rig/locks.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { ended, person, startScene, visit } from './scene.ts'

async function withTokens(context) {
  const scene = await startScene(context)
  for (const account of ['ana', 'ben', 'team'])
    scene.service.accessTokens.set(`pasted-by-${account}`, { account, scope: '' })
  const node = await scene.join()
  return { ...node, ...scene, ana: await person(node.api, 'ana'), ben: await person(node.api, 'ben') }
}

const stateOf = async (api, name: string) =>
  (await api.ok('GET', '/connections')).items.find(({ source }) => source === name)

test('a call waits for its person’s own token, and the token reaches nothing but the service', async (context) => {
  const { expect } = context
  const { api, ana, ben, service, model, logs } = await withTokens(context)
  await ben.ok('PUT', '/connections/hr', { secret: 'pasted-by-ben' })
  const turn = await ana.ask('hr')
  expect(turn).toMatchObject({ status: 'waiting', waitingFor: 'connection' })
  expect(await stateOf(ana, 'hr')).toMatchObject({ state: 'missing', waiting: [{ turnId: turn.id }] })
  expect(await stateOf(ben, 'hr')).toMatchObject({ state: 'connected', waiting: [] })

  await ana.ok('PUT', '/connections/hr', { secret: ' pasted-by-ana\n' })
  expect((await ended(ana, turn)).reply).toContain('"account":"ana","token":"[redacted]"')
  expect((await ben.ask('hr')).reply).toContain('"account":"ben"')
  expect((await api.ask('hr')).reply).toMatch(/not asked for by a person/)
  expect(service.calls).toEqual(['ana', 'ben'])

  const [holders, audit] = [await api.ok('GET', '/connection-holders'), await api.ok('GET', '/audit')]
  expect(holders.items.map(({ connectedBy }) => connectedBy.user)).toEqual(['ana', 'ben'])
  expect(audit.items.filter(({ what }) => what === 'connection.made')).toHaveLength(2)
  expect(
    JSON.stringify([holders, audit, logs, await api.events(turn), model.calls.map(({ raw }) => raw)]),
  ).not.toContain('pasted-by')
})

test('a refused token asks again, and the unsafe call then runs once', async (context) => {
  const { expect } = context
  const { ana, service } = await withTokens(context)
  await ana.ok('PUT', '/connections/hr', { secret: 'a-mistyped-token' })
  const turn = await ana.ask('hr')
  expect([turn.waitingFor, (await stateOf(ana, 'hr')).state]).toEqual(['connection', 'lapsed'])

  const { path } = await ana.ok('POST', '/connections/hr/link')
  expect(await visit(ana.url + path)).toMatch(/^200 .*<strong>ana of .*See &lt;your profile&gt;/s)
  const paste = () =>
    fetch(ana.url + path, { method: 'POST', body: new URLSearchParams({ secret: 'pasted-by-ana' }) })
  expect([(await paste()).status, (await paste()).status]).toEqual([200, 404])
  expect([(await ended(ana, turn)).status, service.calls]).toEqual(['completed', ['ana']])
})

test('a wait ends at its deadline, when it is declined, or with its turn, and leaves no unknown outcome', async (context) => {
  const { expect } = context
  const { api, ana } = await withTokens(context)
  expect((await ended(ana, await ana.ask('hasty'))).reply).toMatch(/nobody connected the account/)
  await ana.ok('PUT', '/connections/hr', { secret: 'a-mistyped-token' })
  const declined = await ana.ask('hr')
  await ana.ok('POST', '/connections/hr/decline')
  expect((await ended(ana, declined)).reply).toMatch(/was declined\. The tool did not run/)
  const cancelled = await ana.ask('hr')
  await ana.ok('POST', `/turns/${cancelled.id}/cancel`)
  expect([(await stateOf(ana, 'hr')).waiting, (await api.ok('GET', '/alerts')).items]).toEqual([[], []])
})

test('only an admin gives a shared token, which then serves people and services', async (context) => {
  const { expect } = context
  const { api, ana, service } = await withTokens(context)
  const turn = await ana.ask('wiki')
  expect((await api.ok('GET', '/alerts')).items).toMatchObject([{ kind: 'connection', target: 'wiki' }])
  expect((await ana.request('PUT', '/connections/wiki', { secret: 'pasted-by-ana' })).status).toBe(403)
  await api.ok('PUT', '/connections/wiki', { secret: 'pasted-by-team' })
  await ended(ana, turn)
  await api.ask('wiki')
  expect([service.calls, (await api.ok('GET', '/alerts')).items]).toEqual([['team', 'team'], []])
})

test('a shared conversation gets a person’s result only with their consent, which is no approval', async (context) => {
  const { expect } = context
  const { api, service } = await withTokens(context)
  const [app, operator] = [await api.as('app'), await api.as('operator')]
  await app.ok('PUT', '/connections/hr', { user: 'ana', secret: 'pasted-by-ana' })
  const ana = await app.as('user', { user: 'ana' })
  const { conversationId } = await app.ask('billing')
  const turn = await app.ask('hr hr hr_approved', { conversationId, user: 'ana' })
  const pending = () =>
    until('an approval is pending', async () => (await api.ok('GET', '/approvals?status=pending')).items[0])
  const approve = async (who, { id }) =>
    (await who.request('POST', `/approvals/${id}/decision`, { decision: 'approve' })).status

  const consent = await pending()
  expect([turn.waitingFor, consent.why, service.calls]).toEqual([
    'approval',
    expect.stringMatching(/ana’s own "hr" account/),
    ['the client'],
  ])
  expect([await approve(operator, consent), await approve(ana, consent)]).toEqual([403, 200])
  const approval = await pending()
  expect([approval.tool, service.calls]).toEqual(['hr_approved', ['the client', 'ana', 'ana']])
  await approve(operator, approval)
  await ended(api, turn)
  expect((await app.ask('hr', { conversationId, user: 'ana' })).waitingFor).toBe('approval')
})

test('a result that comes by callback does not repeat the token', async (context) => {
  const { api, ana, reload, edition } = await withTokens(context)
  const server = await startToolServer()
  context.onTestFinished(server.close)
  const tools = { hr: server.tool('hr', { auth: { type: 'token' }, input: { type: 'object' } }) }
  await reload(edition({ tools, publicUrl: api.url, agents: { helper: { tools: { allow: ['hr'] } } } }))
  await ana.ok('PUT', '/connections/hr', { secret: 'pasted-by-ana' })
  const [held, asking] = [server.hold(undefined), ana.ask('hr')]
  const { headers, answer } = await held.next()
  answer('', 202)
  await fetch(String(headers['turnkeep-callback-url']), { method: 'POST', body: headers.authorization })
  context.expect((await ended(ana, await asking)).reply).toBe('Bearer [redacted]')
})

test.runIf(hasPostgres)(
  'a call that starts while its person connects again takes its locks in the same order',
  async (context) => {
    const { expect } = context
    const { api, ana, database, sql, service } = await withTokens(context)
    await ana.ok('PUT', '/connections/hr', { secret: 'a-mistyped-token' })
    await sql('update turnkeep.connections set sealed = null')
    const [{ workspace, personId }] = (await api.ok('GET', '/connection-holders')).items
    const name = JSON.stringify(['connection', workspace, 'hr', `person:${personId}`])
    const lock = await holdOpen(database.url, 'select pg_advisory_xact_lock(hashtextextended($1, 0))', name)
    const storing = ana.ok('PUT', '/connections/hr', { secret: 'pasted-by-ana' })
    await lock.waitedFor()
    const asking = ana.ask('hr')
    const waits = await until('both wait', async () => {
      const rows = await sql(
        `select wait_event from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' order by 1`,
      )
      return rows.length === 2 && rows.map((row) => row.wait_event)
    })
    await lock.commit()
    // Had the call locked the row and then waited for the name, each would now wait for the other.
    expect(waits).toEqual(['advisory', 'transactionid'])
    await storing
    expect([(await ended(ana, await asking)).status, service.calls]).toEqual(['completed', ['ana']])
  },
)

test('a token is not sent to a new host, nor after its removal or its person’s disabling', async (context) => {
  const { expect } = context
  const { api, ana, ben, reload, edition, tools } = await withTokens(context)
  for (const [who, secret] of [
    [ana, 'pasted-by-ana'],
    [ben, 'pasted-by-ben'],
  ])
    await who.ok('PUT', '/connections/hr', { secret })
  const url = tools.hr.url.replace('127.0.0.1', 'localhost')
  await reload(
    edition({ tools: { ...tools, hr: { ...tools.hr, url }, hr_approved: { ...tools.hr_approved, url } } }),
  )
  expect((await ana.ask('hr')).waitingFor).toBe('connection')
  await reload(edition({}))
  await ana.ok('DELETE', '/connections/hr')
  expect((await ana.ask('hr')).waitingFor).toBe('connection')

  const { path } = await ben.ok('POST', '/connections/hr/link')
  const [{ personId }] = (await api.ok('GET', '/connection-holders')).items
  await api.ok('POST', `/people/${personId}/disable`)
  expect([(await api.ok('GET', '/connection-holders')).items, await visit(api.url + path)]).toEqual([
    [],
    expect.stringMatching(/^404/),
  ])
})

test('a turn that began before a change of host does not send the new token to the old host', async (context) => {
  const { ana, model, service, reload, edition, tools } = await withTokens(context)
  const held = model.hold('hr')
  const receipt = await ana.send('hr')
  const call = await held.next()
  const url = tools.hr.url.replace('127.0.0.1', 'localhost')
  await reload(
    edition({ tools: { ...tools, hr: { ...tools.hr, url }, hr_approved: { ...tools.hr_approved, url } } }),
  )
  await ana.ok('PUT', '/connections/hr', { secret: 'pasted-by-ana' })
  call.callTools(['hr'])
  const next = await held.next()
  next.reply()
  await ana.settled(receipt)
  context
    .expect([next.results, service.calls])
    .toEqual([[context.expect.stringContaining('has changed')], []])
})

test('a user in the query is whose connection is removed, and is refused where it belongs in the body', async (context) => {
  const { expect } = context
  const { api } = await withTokens(context)
  const app = await api.as('app')
  const secret = 'pasted-by-ana'
  const state = async () =>
    (await app.ok('GET', '/connections?user=ana')).items.find(({ source }) => source === 'hr').state
  await expect(app.ok('PUT', '/connections/hr?user=ana', { secret })).rejects.toThrow(
    /user: Give this in the JSON body/,
  )
  await app.ok('PUT', '/connections/hr?trace=1', { secret, user: 'ana' })
  expect(await state()).toBe('connected')
  await app.ok('DELETE', '/connections/hr?user=ana&trace=1')
  expect(await state()).toBe('missing')
})
