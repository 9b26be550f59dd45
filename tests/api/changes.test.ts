import { createClient } from '@turnkeep/client'
import { topicsFor } from '@turnkeep/contracts'
import { expect, onTestFinished, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { openSocket } from '../rig/socket.ts'
import { until } from '../rig/until.ts'

const parts = { agents: { helper: {}, second: {}, abroad: { workspace: 'away' } } }
const rig = useNode('postgres', parts)

async function subscribe(api: Api) {
  const abort = new AbortController()
  onTestFinished(() => abort.abort())
  const updates = []
  const read = async () => {
    const client = createClient({ url: api.url, token: api.token })
    for await (const update of client.changes({ signal: abort.signal })) updates.push(update)
  }
  const ended = read().catch((error) => error)
  await until('it is connected', () => updates.length > 0)
  /** Without the message that names every topic, which also comes when nothing has changed. */
  const told = () =>
    updates.flatMap(({ topics = [] }) => (topics.length < updates[0].topics.length ? topics : []))
  return { updates, ended, told }
}

test('a change is told only to tokens that may see what changed', async () => {
  const [shop, rival] = [await rig.api.as('app'), await rig.api.as('app')]
  const apis = {
    operator: await rig.api.as('operator'),
    shop,
    ada: await shop.as('user', { user: 'ada' }),
    bob: await shop.as('user', { user: 'bob' }),
    rival,
    viewer: await rig.api.as('viewer'),
    limited: await rig.api.as('operator', { agents: ['second'] }),
    abroad: await rig.api.as('admin', { workspace: 'away' }),
  }
  const feeds = []
  for (const [name, api] of Object.entries(apis)) feeds.push({ name, ...(await subscribe(api)) })

  await shop.ask('hi', { user: 'ada' })
  // Messages keep their order, so whoever has heard of these would have heard of the conversation.
  await rig.api.ok('POST', '/work', { title: 'Shared', shared: true })
  await apis.abroad.ok('POST', '/work', { title: 'Shared', shared: true })
  await until('all have heard of the work', () => feeds.every(({ told }) => told().includes('work')))

  const hearers = feeds.filter(({ told }) => told().includes('conversations'))
  expect(hearers.map(({ name }) => name)).toEqual(['operator', 'shop', 'ada'])
  expect(feeds[2].updates[0]).toEqual({ kind: 'connected', topics: topicsFor('user') })
})

test('changes cross nodes, and a client that reconnects is told that everything may have changed', async () => {
  const start = (port?: number) => startInProcess(rig.database, configFor(rig.model, parts), 'gateway', port)
  let other = await start()
  onTestFinished(() => other.stop())
  const { updates, told } = await subscribe(other.api)
  await until('the other node has heard', async () => {
    await rig.api.ok('POST', '/schedules', { agent: 'helper', prompt: 'Report', every: '1d' })
    return told().includes('schedules')
  })

  await other.stop()
  other = await start(Number(new URL(other.url).port))
  const links = () => updates.filter(({ kind }) => kind !== 'changed')
  await until('it is back', () => links().length === 3)
  expect(links().map(({ kind }) => kind)).toEqual(['connected', 'disconnected', 'connected'])
  expect(links()[2].topics).toEqual(topicsFor('admin'))
})

test('the stream ends with its token, and refuses a workspace that the token does not see', async () => {
  const viewer = await rig.api.as('viewer')
  expect((await viewer.request('GET', '/changes?workspace=away')).status).toBe(404)
  const { ended } = await subscribe(viewer)
  await rig.api.ok('DELETE', `/tokens/${viewer.id}`)
  expect(await ended).toMatchObject({ code: 'unauthorized' })
})

test('a socket is told the same, and nothing but topics', async () => {
  const socket = await openSocket(await rig.api.as('viewer'))
  onTestFinished(() => socket.ws.close())
  expect((await socket.call('changes.subscribe')).result).toEqual({})
  const told = () => socket.frames.filter(({ method }) => method === 'changed').map(({ params }) => params)
  await until('it listens', () => told().length === 1)
  await rig.api.ok('POST', '/work', { title: 'Seen', shared: true })
  await until('it is told', () => told().length > 1)
  expect(told().slice(0, 2)).toEqual([{ topics: topicsFor('viewer') }, { topics: ['work'] }])
  expect((await socket.call('changes.unsubscribe')).result).toEqual({})
})
