import { once } from 'node:events'
import { API_PREFIX, operations } from '@turnkeep/contracts'
import { test } from 'vitest'
import { WebSocket } from 'ws'
import { apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'
import { edit } from './edits.ts'

async function upgrade(url: string, token?: string, query = '') {
  const headers = token ? { authorization: `Bearer ${token}` } : {}
  const socket = new WebSocket(`${url.replace('http', 'ws')}/api/v1/ws${query}`, { headers })
  const status = await Promise.race([
    once(socket, 'open').then(() => 101),
    once(socket, 'unexpected-response').then(([, response]) => response.statusCode),
  ])
  socket.on('error', () => {}).terminate()
  return status
}

const signIn = (url: string, headers = {}) =>
  fetch(`${url}/api/v1/session`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', origin: url, ...headers },
    body: JSON.stringify({ token: SERVER_TOKEN }),
  })

test.concurrent('the public listener serves webhooks, callbacks and users, and nothing else', async (context) => {
  const { expect, onTestFinished: onFinished } = context
  const [{ database, model }, tools, port] = [
    await startCluster(context),
    await startToolServer(),
    await freePort(),
  ]
  onFinished(tools.close)
  const url = `http://127.0.0.1:${port}`
  const config = configFor(model, {
    agents: { helper: { tools: { allow: 'slow' } } },
    tools: { slow: tools.tool('slow') },
    publicUrl: url,
  })
  const node = await spawnNode(database, config, { env: { TURNKEEP_PUBLIC_PORT: `${port}` }, onFinished })
  // What a reload builds must be as narrow.
  await edit(node, { ...config, limits: { queuedMessages: 9 } })
  const { api } = node

  const user = apiAt(url, (await api.as('user', { user: 'ann' })).token)
  const held = tools.hold('a')
  const receipt = await user.send(plan(model, [['slow', { order: 'a' }]]))
  const request = await held.next()
  request.answer('', 202)
  const callback = String(request.headers['turnkeep-callback-url'])
  expect(callback.startsWith(url)).toBe(true)
  await fetch(callback, { method: 'POST', body: 'at last' })
  await until('the turn has ended', async () => (await user.turn(receipt)).reply === 'at last')
  expect((await (await createWebhook(api)).post({}, {}, { url: '' })).status).toBe(202)
  expect((await (await fetch(`${url}/surfaces/none/events`)).json()).detail).toContain('No surface takes')
  expect((await fetch(`${url}/readyz`)).status).toBe(200)

  const asAdmin = { headers: api.headers }
  for (const path of [
    '/',
    '/index.html',
    '/metrics',
    '/api/v1/openapi.json',
    '/api/v1/backup',
    '/api/v1/session',
  ])
    expect([path, (await fetch(url + path, asAdmin)).status]).toEqual([path, 404])
  expect((await signIn(url)).status).toBe(404)
  for (const [name, { method, path, roles }] of Object.entries(operations)) {
    const { status } = await fetch(url + API_PREFIX + path.replace(/[{}]/g, ''), { method, ...asAdmin })
    expect(roles.includes('user') ? [401] : [404, 405], name).toContain(status)
  }

  const me = (headers: Record<string, string>) =>
    fetch(`${url}/api/v1/me`, { headers }).then((answer) => answer.json())
  const wrong = await me({ authorization: 'Bearer wrong' })
  for (const { headers } of [api, await api.as('app'), await api.as('viewer')])
    expect(await me(headers)).toEqual(wrong)
  const cookie = (await signIn(node.url)).headers.get('set-cookie').split(';')[0]
  expect((await fetch(`${node.url}/api/v1/me`, { headers: { cookie } })).status).toBe(200)
  expect((await me({ cookie })).status).toBe(401)
  expect((await fetch(`${url}/v1/models`, asAdmin)).status).toBe(401)

  const ticketOf = async (holder) => `?ticket=${(await holder.ok('POST', '/tickets', {})).ticket}`
  expect([await upgrade(url, user.token), await upgrade(url, undefined, await ticketOf(user))]).toEqual([
    101, 101,
  ])
  expect([await upgrade(url, SERVER_TOKEN), await upgrade(url, undefined, await ticketOf(api))]).toEqual([
    401, 401,
  ])
})

test.concurrent('forwarded headers count only from a trusted proxy', async (context) => {
  const { expect, onTestFinished: onFinished } = context
  const { database, model } = await startCluster(context)
  const node = await spawnNode(database, configFor(model, { trustedProxies: '10.0.0.0/8' }), { onFinished })
  const behindProxy = { origin: 'https://agents.example.com', 'x-forwarded-host': 'agents.example.com' }
  const addresses = () => node.logs().flatMap(({ address }) => address ?? [])
  async function refusedAs(chain: string) {
    const before = addresses().length
    await fetch(`${node.url}/api/v1/me`, { headers: { 'x-forwarded-for': chain } })
    return until('the refusal is logged', () => addresses()[before])
  }
  expect((await signIn(node.url, behindProxy)).status).toBe(403)
  expect(await refusedAs('203.0.113.1')).toBe('127.0.0.1')

  await edit(node, configFor(model, { trustedProxies: ['10.0.0.0/8', '127.0.0.1', 'fd00::/8'] }))
  expect((await signIn(node.url, behindProxy)).headers.get('set-cookie')).toMatch(/^__Host-.*Secure/)
  expect(await refusedAs('198.51.100.9, 203.0.113.2, 10.1.2.3')).toBe('203.0.113.2')
  expect(await refusedAs('203.0.113.3:4711')).toBe('203.0.113.3')
  expect(await refusedAs('[2001:db8::1]:4711, fd00::1')).toBe('2001:db8::1')
})
