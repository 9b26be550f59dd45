import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Webhook } from 'standardwebhooks'
import { afterAll, describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, ended, plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { startService } from './service.ts'

const service = await startService()
afterAll(service.close)

function saved(document: object) {
  const path = join(scratchFolder(), 'api.json')
  writeFileSync(path, JSON.stringify(document))
  return path
}

const SECRET = 'a-secret-of-sixteen-characters'
const header = (name: string) => ({ name, in: 'header', schema: { type: 'string' } })
const secured = (name: string) => ({ get: { operationId: name, security: [{ [name]: [] }] } })
const document = {
  openapi: '3.1.0',
  paths: {
    '/people/{id}': {
      parameters: [{ name: 'id', in: 'path', schema: { type: 'integer' } }],
      get: {
        operationId: 'getPerson',
        parameters: ['Authorization', 'Host', 'Transfer-Encoding', 'X-Key', 'X-Tenant', 'X-Trace'].map(
          header,
        ),
      },
      put: {
        operationId: 'putPerson',
        requestBody: {
          content: { 'application/json': { schema: { properties: { boss: { type: 'integer' } } } } },
        },
      },
      delete: { operationId: 'deletePerson' },
    },
    '/leave/{user}': {
      get: {
        operationId: 'leave',
        parameters: [{ name: 'filter', in: 'query', schema: { type: 'object' } }],
      },
      post: { operationId: 'misbound' },
    },
    ...Object.fromEntries(
      ['header', 'query', 'cookie', 'basic', 'bearer'].map((name) => [`/${name}`, secured(name)]),
    ),
  },
  components: {
    securitySchemes: {
      header: { type: 'apiKey', in: 'header', name: 'X-Key' },
      query: { type: 'apiKey', in: 'query', name: 'key' },
      cookie: { type: 'apiKey', in: 'cookie', name: 'session' },
      basic: { type: 'http', scheme: 'basic' },
      bearer: { type: 'http', scheme: 'bearer' },
    },
  },
}

describe('a call', () => {
  const http = (method: string, path: string, more = {}) => ({
    type: 'http',
    method,
    url: service.url + path,
    ...more,
  })
  const input = { properties: { id: { type: 'string' }, q: { type: 'string' }, notify: { type: 'boolean' } } }
  const rig = useNode(eitherDatabase, () => {
    const api = { spec: saved(document), baseUrl: `${service.url}/v1` }
    return {
      agents: { helper: { contextWindow: 200_000, tools: { allow: ['*'] } } },
      tools: {
        find: http('get', '/orders/{id}?shop=1&text={q}', { input, bind: { customer: 'principal.user' } }),
        change: http('PATCH', '/orders/{id}', { input, query: 'notify', secret: SECRET }),
        plain: { type: 'http', url: `${service.url}/plain?query={me}` },
      },
      openapi: {
        hr: {
          ...api,
          headers: { 'X-Tenant': 'acme' },
          toolSettings: {
            putPerson: { effect: 'idempotent' },
            hr_leave: { bind: { user: 'principal.user' } },
            misbound: { bind: { usr: 'principal.user' } },
          },
        },
        own: { ...api, auth: { type: 'token' } },
        told: { ...api, auth: { type: 'token', header: 'X-Other' }, include: { operations: 'query' } },
      },
    }
  })
  async function call(tool: string, given: object | string = {}, api = rig.api) {
    service.requests.length = 0
    const receipt = await api.send(plan(rig.model, [[tool, given]]), api === rig.api ? { user: 'ann' } : {})
    const { reply } = await ended(rig.api, receipt)
    const [{ status, effect }] = await actionsOf(rig.api, receipt)
    return { reply, status, effect, ...service.requests[0] }
  }

  test('of an HTTP tool has its arguments in the path, the query or the body', async () => {
    expect(await call('find', { id: 'a/b c?#', notify: true })).toMatchObject({
      line: 'GET /orders/a%2Fb%20c%3F%23?shop=1&notify=true&customer=ann',
      body: '',
      effect: 'read',
    })
    expect((await call('find', { id: '1', q: 'a&b=c' })).line).toBe(
      'GET /orders/1?shop=1&text=a%26b%3Dc&customer=ann',
    )
    expect(await call('plain', { a: 1 })).toMatchObject({
      line: 'POST /plain?query={me}',
      body: '{"a":1}',
      reply: '{"ok":true}',
    })
    const { line, body, headers, effect } = await call('change', { id: '7', notify: false, q: 'x' })
    expect([line, body, effect]).toEqual(['PATCH /orders/7?notify=false', '{"q":"x"}', 'unsafe'])
    const at = new Date(Number(headers['webhook-timestamp']) * 1000)
    const signer = new Webhook(Buffer.from(SECRET), { format: 'raw' })
    expect(headers['turnkeep-request-signature']).toBe(
      signer.sign(`request_${headers['webhook-id']}`, at, line),
    )
  })

  test.for([
    ...['..', '.', '../admin', 'a\\..\\b'].map((id) => ['find', { id }, 'id is part of the path']),
    ['change', { id: '' }, 'cannot be empty'],
    ['find', { id: '1', Customer: 'bob' }, 'Customer cannot be sent'],
    ['find', { id: '1', shop: '2' }, 'shop cannot be sent'],
    ['hr_leave', { filter: { _method: 'DELETE' } }, 'filter._method cannot be sent'],
    ['hr_leave', { filter: { key: 'mine' } }, 'filter.key cannot be sent'],
    ['hr_getPerson', { id: 1, 'X-Trace': 'a\r\nHost: b' }, 'one line of ASCII'],
    ...['Authorization', 'Host', 'Transfer-Encoding', 'X-Key', 'X-Tenant'].map((name) => [
      'hr_getPerson',
      { id: 1, [name]: 'x' },
      'invalid arguments',
    ]),
    ['hr_misbound', { user: 'bob' }, 'no tool named'],
  ])('of %s with %j is not sent', async ([tool, given, reason]) => {
    expect(await call(tool, given)).toMatchObject({
      status: 'failed',
      reply: expect.stringContaining(reason),
    })
    expect(service.requests).toEqual([])
  })

  test('of an operation has the effect of its method, keeps its digits, and does not say who asked', async () => {
    const read = await call('hr_getPerson', { id: 1, 'X-Trace': 't' })
    expect(read).toMatchObject({
      line: 'GET /v1/people/1',
      effect: 'read',
      headers: { 'x-trace': 't', 'x-tenant': 'acme' },
    })
    expect(JSON.stringify(read.headers)).not.toContain('ann')
    expect(
      await call('hr_putPerson', '{"id":9007199254740993,"body":{"boss":1234567890123456789}}'),
    ).toMatchObject({
      line: 'PUT /v1/people/9007199254740993',
      body: '{"boss":1234567890123456789}',
      effect: 'idempotent',
    })
    expect((await call('hr_leave', { user: 'bob' })).line).toBe('GET /v1/leave/ann')
  })

  test('of an operation says what only the headers say, and what is not known', async () => {
    service.answers.set('DELETE /v1/people/2', (response) => response.writeHead(204).end())
    service.answers.set('DELETE /v1/people/3', (response) => response.writeHead(502).end())
    service.answers.set('GET /v1/people/4', (response) =>
      response.setHeader('link', '</a>; rel="prev", </b>; rel="next"').end('[]'),
    )
    expect((await call('hr_deletePerson', { id: 2 })).reply).toBe(
      'The service answered HTTP 204, with no body.',
    )
    expect([(await call('hr_deletePerson', { id: 3 })).status, service.requests.length]).toEqual([
      'unknown',
      1,
    ])
    expect((await call('hr_getPerson', { id: 4 })).reply).toBe('[]\n\n[There is a next page: /b]')
  })

  test('carries a person’s token where the document or the config says', async () => {
    const bob = await rig.api.as('user', { user: 'bob' })
    for (const source of ['own', 'told'])
      await bob.ok('PUT', `/connections/${source}`, { secret: 'bob:secret' })
    const sent = async (tool: string) => {
      const { line, headers } = await call(tool, {}, bob)
      return [line.split('?')[1], headers['x-key'], headers['x-other'], headers.cookie, headers.authorization]
        .map((each) => each ?? '')
        .join('|')
    }
    expect(await sent('own_query')).toBe('key=bob%3Asecret||||')
    expect(await sent('own_header')).toBe('|bob:secret|||')
    expect(await sent('told_query')).toBe('||bob:secret||')
    expect(await sent('own_cookie')).toBe('|||session=bob:secret|')
    expect(await sent('own_basic')).toBe(`||||Basic ${btoa('bob:secret')}`)
    expect(await sent('own_bearer')).toBe('||||Bearer bob:secret')
  })
})

test('documents that cannot be read are reported and stop nothing, and one of 1,200 operations serves once it arrives', async (context) => {
  const paths = Object.fromEntries(
    Array.from({ length: 1200 }, (_, n) => [`/things${n}/{id}`, { get: { operationId: `get${n}` } }]),
  )
  service.answers.set('GET /specs/large', (response) => response.writeHead(503).end())
  const { model, join, edition } = await startCluster(context, eitherDatabase, {
    agents: { helper: { tools: { allow: ['plain', 'large_get1199', 'bad_*'] } } },
    tools: { plain: { type: 'http', url: service.url } },
    openapi: { large: { spec: `${service.url}/specs/large` }, bad: { spec: saved({ hello: 1 }) } },
  })
  const { api, reload } = await join()
  const call = async (tool: string) =>
    (await ended(api, await api.send(plan(model, [[tool, { id: 'a' }]])))).reply
  const alerts = async () =>
    (await api.ok('GET', '/alerts')).items.filter(({ target }) => target.startsWith('openapi.'))
  expect(await call('plain')).toBe('{"ok":true}')
  await until('both are reported', async () => (await alerts()).length === 2)
  expect((await api.ok('GET', '/capabilities')).openapi).toMatchObject([
    { name: 'large', status: 'down', detail: expect.stringContaining('HTTP 503') },
    { name: 'bad', status: 'down', detail: expect.stringContaining('no OpenAPI document') },
  ])

  service.answers.set('GET /specs/large', (response) =>
    response.end(JSON.stringify({ openapi: '3.0.0', paths })),
  )
  await until('its alert is closed', async () => (await alerts()).length === 1)
  expect([await call('large_get1199'), service.requests.at(-1).line]).toEqual([
    '{"ok":true}',
    'GET /things1199/a',
  ])

  service.answers.set('GET /specs/large', (response) => response.destroy())
  await reload(edition({}))
  expect(await call('large_get1199')).toBe('{"ok":true}')
})
