import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createClient, TurnkeepError } from '@turnkeep/client'
import { operationNames } from '@turnkeep/contracts'
import { build } from 'esbuild'
import { describe, expect, onTestFinished, test } from 'vitest'
import { SERVER_TOKEN as token } from '../rig/api.ts'
import { hasPostgres } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { watch } from './watch.ts'

describe('the client', () => {
  const rig = useNode(hasPostgres ? 'postgres' : 'embedded')
  const connect = (options = {}) => createClient({ url: `${rig.api.url}/`, token, ...options })

  test('has a method for every row of the table', () => {
    for (const name of operationNames) expect(connect()).toHaveProperty(name, expect.any(Function))
  })

  test('puts parameters into the path, the query and the body', async () => {
    const client = connect()
    const thread = 'a/b?c=d&é 🙂+'
    const { conversationId: id, turnId } = await client.messages.send({ thread, text: 'hi 🙂' })
    expect(await client.outcome(turnId)).toMatchObject({ reply: 're: hi 🙂' })
    await client.conversations.update({ id, title: 'Hello', archived: true })
    const found = await client.conversations.list({ thread, archived: true, limit: 1, agent: undefined })
    expect(found.items).toMatchObject([{ id, title: 'Hello' }])
    await expect(client.turns.get({ id: '../me' })).rejects.toMatchObject({ code: 'not_found' })
    await expect(client.turns.get({ id: '..' })).rejects.toMatchObject({ code: 'invalid_request' })
  })

  test('fails with the problem’s code and detail', async () => {
    const error = await connect()
      .messages.send({ agent: 'helpr', thread: 't', text: 'x' })
      .catch((thrown) => thrown)
    expect(error).toBeInstanceOf(TurnkeepError)
    expect(error).toMatchObject({
      code: 'unknown_agent',
      status: 404,
      detail: expect.stringContaining('"helper"'),
    })
  })

  test('gives a merged turn the outcome of the one that took it in', async () => {
    const client = connect()
    const held = rig.model.hold('lead')
    const lead = await client.messages.send({ thread: 'steer', text: 'lead' })
    const call = await held.next()
    const steer = await client.messages.send({ thread: 'steer', text: 'steer', mode: 'steer' })
    call.callTools(['nothing'])
    ;(await held.next()).reply('both')
    expect(steer.turnId).not.toBe(lead.turnId)
    expect(await client.outcome(steer.turnId)).toMatchObject({ id: lead.turnId, reply: 'both' })
  })

  test('discards the text of a model call that broke off, and of a cancelled turn', async () => {
    const client = connect()
    const held = rig.model.hold('flaky')
    const receipt = await client.messages.send({ thread: 'flaky', text: 'flaky' })
    const seen = watch(client, receipt.conversationId)
    const first = await held.next()
    first.say('wrong')
    await seen.drafted('wrong')
    first.response.destroy()
    ;(await held.next()).say('right')
    await seen.drafted('right')
    await client.turns.cancel({ id: receipt.turnId })
    await expect.poll(seen.pieces, { timeout: 30_000 }).toBe('wrong|right|')
  })

  test('follows from a cursor, and stops with the reason of its signal', async () => {
    const turn = await rig.api.ask('cursor')
    const seen = watch(connect(), turn.conversationId, 4)
    await seen.completed()
    expect(seen.events().map(({ seq }) => seq)).toEqual([5, 6, 7])
    seen.stop.abort('enough')
    expect(await seen.ended).toBe('enough')
  })

  test('stops for good when its token is revoked', async () => {
    const user = await rig.api.as('user', { user: 'ada' })
    let requests = 0
    const counted: typeof fetch = (...args) => {
      requests++
      return fetch(...args)
    }
    const turn = await user.ask('mine')
    const seen = watch(connect({ token: user.token, fetch: counted }), turn.conversationId)
    await seen.completed()
    await connect().tokens.revoke({ id: user.id })
    expect(await seen.ended).toMatchObject({ code: 'unauthorized' })
    expect(requests).toBe(2)
  })
})

describe('the client behind a proxy', () => {
  async function clientOf(listener: RequestListener, options = {}) {
    const server = createServer(listener).listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/turnkeep`
    return createClient({ url, token, ...options })
  }

  test('waits as long as Retry-After says', async () => {
    const times: number[] = []
    const client = await clientOf((request, response) => {
      if (times.push(performance.now()) === 1) response.writeHead(429, { 'retry-after': '1' }).end()
      else response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify(request.url))
    })
    expect(await client.tokens.create({ name: 'a', role: 'app' })).toBe('/turnkeep/api/v1/tokens')
    expect(times[1] - times[0]).toBeGreaterThan(990)
  })

  test('gives up at once when Retry-After lies past its bound', async () => {
    const client = await clientOf((_, response) => response.writeHead(503, { 'retry-after': '3600' }).end())
    await expect(client.me.get()).rejects.toMatchObject({ code: 'unavailable', retryAfter: 3600 })
  })

  test('tries again only within its bound', async () => {
    let tries = 0
    const client = await clientOf((_, response) => response.writeHead(502).end(`try ${++tries}`))
    await expect(client.me.get({}, { retryFor: 500 })).rejects.toMatchObject({
      code: 'unavailable',
      status: 502,
    })
    expect(tries).toBeGreaterThan(1)
    expect(tries).toBeLessThan(6)
  })

  test('can be aborted while it pauses', async () => {
    const stop = new AbortController()
    const client = await clientOf((_, response) => response.writeHead(503, { 'retry-after': '3600' }).end())
    const options = {
      signal: stop.signal,
      retryFor: Infinity,
      onRetry: () => setImmediate(() => stop.abort('no')),
    }
    await expect(client.me.get({}, options)).rejects.toBe('no')
  })

  test.each([200, 302, 404])('says that a web page with status %i is not Turnkeep', async (status) => {
    const client = await clientOf((_, response) =>
      response.writeHead(status, { location: '/login' }).end('<html>'),
    )
    await expect(client.me.get()).rejects.toMatchObject({ code: 'bad_response', status })
  })
})

test('the client bundles for browsers, with nothing of Node', async () => {
  const { outputFiles } = await build({
    entryPoints: ['surfaces/client/src/index.ts'],
    bundle: true,
    platform: 'browser',
    write: false,
    minify: true,
  })
  expect(outputFiles[0].text).not.toMatch(/\bprocess\.(env|std)|\bBuffer\.|"node:/)
})
