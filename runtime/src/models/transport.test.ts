import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { Agent, getGlobalDispatcher, ProxyAgent, setGlobalDispatcher } from 'undici'
import { expect, onTestFinished, test } from 'vitest'
import { bodyOf } from './bodies.ts'
import { fetchForSdk } from './transport.ts'

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

const post = (url: string, init: RequestInit = {}) =>
  fetchForSdk(url, { method: 'POST', body: 'héllo', headers: { authorization: 'key' }, ...init })

const echo: RequestListener = async (request, response) =>
  response.end(`${await text(request)} ${request.headers.authorization}`)

test('a redirect is followed with the body, and the key does not go to another server', async () => {
  const other = await serve(echo)
  const url = await serve((request, response) => {
    if (request.url === '/here') return echo(request, response)
    response.writeHead(307, { location: request.url === '/near' ? '/here' : other }).end()
  })
  expect(await text(bodyOf(await post(`${url}/near`)))).toBe('héllo key')
  expect(await text(bodyOf(await post(`${url}/far`)))).toBe('héllo undefined')
  expect((await post(`${url}/far`, { redirect: 'manual' })).status).toBe(307)
})

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
])('a body in %s is read, although none was asked for', async (encoding, compress) => {
  const url = await serve((request, response) =>
    response.setHeader('content-encoding', encoding).end(compress(`${request.headers['accept-encoding']}`)),
  )
  expect(await text(bodyOf(await post(url)))).toBe('identity')
})

test('a request goes through the proxy that the process has set for fetch', async () => {
  const url = await serve(echo)
  const proxy = await serve((request, response) => response.end(`proxied ${request.url}`))
  const before = getGlobalDispatcher()
  onTestFinished(() => setGlobalDispatcher(before))
  setGlobalDispatcher(new ProxyAgent({ uri: proxy, proxyTunnel: false }))
  expect(await text(bodyOf(await post(`${url}/v1`)))).toBe(`proxied ${url}/v1`)
})

test('a connection that breaks before its body is read fails the reader, and not the process', async () => {
  let breakOff = () => {}
  const url = await serve((_, response) => {
    response.write('half')
    breakOff = () => response.destroy()
  })
  const body = bodyOf(await post(url))
  breakOff()
  await new Promise((resolve) => body.on('close', resolve))
  await expect(text(body)).rejects.toMatchObject({ code: 'UND_ERR_SOCKET' })
})

test('a model may be silent for longer than undici would wait, also behind a redirect', async () => {
  const before = getGlobalDispatcher()
  setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }))
  onTestFinished(() => setGlobalDispatcher(before))
  const url = await serve(async (request, response) => {
    if (request.url === '/moved') return void response.writeHead(307, { location: '/' }).end()
    // undici looks at its time-outs about once a second.
    await setTimeout(1200)
    response.write('late, ')
    await setTimeout(1200)
    response.end('and later')
  })
  const read = async (path: string) => text(bodyOf(await post(url + path)))
  expect(await Promise.all(['/', '/moved'].map(read))).toEqual(['late, and later', 'late, and later'])
})
