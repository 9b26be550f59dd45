import { createHmac, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { request } from 'node:http'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { apiAt } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startModelServer } from '../rig/model-server.ts'
import { spawnNode } from '../rig/processes.ts'
import { refusedUpgrade } from '../rig/socket.ts'
import { StrictSlack } from '../rig/strict-slack.ts'
import { until } from '../rig/until.ts'
import { createWebhook, postTo } from '../rig/webhooks.ts'

const SECRET = 'the-secret-of-the-webhook'
const MAX_BYTES = 4_194_304
const endings: (() => unknown)[] = []
let node: Awaited<ReturnType<typeof spawnNode>>

beforeAll(async () => {
  const [model, slack] = [await startModelServer(), new StrictSlack()]
  await slack.start()
  endings.push(model.close, slack.close)
  const config = configFor(model, {
    limits: { refusalsPerMinute: 2 },
    trustedProxies: '127.0.0.1',
    webhooks: { signed: { verify: 'github', secret: SECRET, maxBytes: MAX_BYTES } },
    surfaces: { team: slack.config({ mode: 'events' }) },
  })
  const onFinished = (end) => void endings.unshift(end)
  node = await spawnNode(await newDatabase(eitherDatabase), config, { onFinished })
})
afterAll(async () => {
  for (const end of endings) await end()
})

/** Every request goes to the node on loopback. These addresses are only what its trusted proxy says. */
const from = (address: string) => ({ 'x-forwarded-for': address })
let lastHost = 0
const newClient = () => from(`203.0.113.${++lastHost}`)

async function statusOf(method: string, path: string, headers: object, body?: object) {
  const all = { 'content-type': 'application/json', origin: node.url, ...headers }
  const response = await fetch(node.url + path, { method, headers: all, body: JSON.stringify(body) })
  await response.arrayBuffer()
  return response.status
}
const withToken = (token: string | null, headers: object) =>
  statusOf('GET', '/api/v1/me', { ...headers, authorization: `Bearer ${token}` })
const guess = (headers: object) => withToken(randomUUID(), headers)
const upgrade = async (headers, query = '') =>
  (await refusedUpgrade({ url: node.url, headers }, query)).status

function signed(headers: object, secret = SECRET) {
  const body = JSON.stringify({ id: randomUUID() })
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`
  const all = { ...headers, 'x-github-delivery': randomUUID(), 'x-hub-signature-256': signature }
  return postTo(`${node.url}/webhooks/signed`, body, all).then(({ status }) => status)
}

const ways: [string, number, (headers: object) => Promise<number | undefined>][] = [
  ['a wrong token', 401, guess],
  ['no token', 401, (headers) => statusOf('GET', '/api/v1/agents', headers)],
  [
    'a wrong cookie',
    401,
    (headers) => statusOf('GET', '/api/v1/agents', { ...headers, cookie: 'turnkeep_session=x' }),
  ],
  ['a chat completion', 401, (headers) => statusOf('POST', '/v1/chat/completions', headers, {})],
  ['a WebSocket', 401, (headers) => upgrade(headers)],
  ['a wrong ticket', 401, (headers) => upgrade(headers, '?ticket=wrong')],
  ['a sign-in', 401, (headers) => statusOf('POST', '/api/v1/session', headers, { token: 'wrong' })],
  ['a sign-in link', 401, (headers) => statusOf('POST', '/api/v1/session', headers, { link: 'wrong' })],
  ['a wrong signature', 401, (headers) => signed(headers, 'another secret')],
  ['an unknown webhook', 404, (headers) => statusOf('POST', `/webhooks/${randomUUID()}`, headers, {})],
  ['a wrong callback', 404, (headers) => statusOf('POST', `/callbacks/${randomUUID()}/wrong`, headers, {})],
  ['a surface’s request', 401, (headers) => statusOf('POST', '/surfaces/team/events', headers, {})],
  ['the metrics', 401, (headers) => statusOf('GET', '/metrics', headers)],
]

test.concurrent.for(ways)(
  'refusals of %s are limited for each address',
  async ([, status, send], { expect }) => {
    const client = newClient()
    const statuses = [await send(client), await send(client), await send(client), await send(newClient())]
    expect(statuses).toEqual([status, status, 429, status])
  },
)

test('a client cannot leave its limit by naming another address, or within its IPv6 network', async () => {
  const forged = [1, 2, 3].map((host) => from(`198.51.100.${host}, 192.0.2.1`))
  const neighbours = [1, 2, 3].map((host) => from(`2001:db8:0:1::${host}`))
  for (const clients of [forged, neighbours])
    expect((await Promise.all(clients.map(guess))).sort()).toEqual([401, 401, 429])
  expect(await guess(from('2001:db8:0:2::1'))).toBe(401)
})

test('valid credentials work behind an address whose other client keeps being refused', async () => {
  const shared = newClient()
  const [unused, revoked] = [await node.api.as('app'), await node.api.as('app')]
  expect(await withToken(revoked.token, shared)).toBe(200)
  await node.api.ok('DELETE', `/tokens/${revoked.id}`)
  const refusals: number[] = []
  let isOver = false
  const badClients = Array.from({ length: 20 }, async () => {
    while (!isOver) refusals.push(await guess(shared))
  })
  await until('the address is limited', () => refusals.includes(429))
  const answers = await Promise.all([
    withToken(unused.token, shared),
    statusOf('POST', '/api/v1/session', shared, { token: unused.token }),
    signed(shared),
    // Its holder must learn that the token has ended, and the console that nobody is signed in.
    withToken(revoked.token, shared),
    apiAt(node.url, null)
      .request('GET', '/me', undefined, shared)
      .then(({ status }) => status),
  ])
  isOver = true
  await Promise.all(badClients)
  expect(answers).toEqual([200, 201, 202, 401, 401])
  expect(node.logs().filter(({ address }) => address === shared['x-forwarded-for'])).toHaveLength(2)
})

/** Announces the largest body, and sends only `bytes` of it. */
function startPost(url: string, headers: object, bytes = 0) {
  const all = { ...newClient(), 'content-length': MAX_BYTES, ...headers }
  const post = request(url, { method: 'POST', headers: all, agent: false }).on('error', () => {})
  onTestFinished(() => void post.destroy())
  post.write(Buffer.alloc(bytes))
  post.flushHeaders()
  return post
}

test('a request is refused without its body wherever its headers show no valid credential', async () => {
  const bearer = await createWebhook(node.api, { maxBytes: MAX_BYTES })
  for (const path of ['/api/v1/messages', '/v1/chat/completions', bearer.url, '/webhooks/signed']) {
    const [response] = await once(startPost(node.url + path, { authorization: 'Bearer wrong' }), 'response')
    expect(response.statusCode).toBe(401)
  }
})

test('unverified bodies that stall are cut off at 64 MiB, and keep no real sender out', async () => {
  const headers = { 'x-hub-signature-256': 'sha256=0' }
  const posts = Array.from({ length: 20 }, () =>
    startPost(`${node.url}/webhooks/signed`, headers, MAX_BYTES - 1),
  )
  await until('four are cut off', () => posts.filter((post) => post.destroyed).length >= 4)
  expect(await signed(newClient())).toBe(202)
  expect(posts.filter((post) => !post.destroyed).length).toBeGreaterThan(0)
})

test('the log has 100 lines a minute about refusals, however many addresses there are', async () => {
  await Promise.all(Array.from({ length: 250 }, (_, host) => guess(from(`198.51.100.${host}`))))
  await until('the log says so', () => node.logs().some(({ msg }) => msg.includes('are not logged')))
  // The tests above may have begun in the minute before.
  expect(node.logs().filter(({ address }) => address?.startsWith('198.51.100.')).length).toBeLessThanOrEqual(
    200,
  )
})
