/** 127.0.0.1 stands for a private address here, and 127.0.0.2 for one that may be fetched. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { afterAll, afterEach, beforeEach, expect, test } from 'vitest'
import { webFetchTool } from '../../runtime/src/tools/web-fetch/source.ts'
import { attempt, configWith } from '../builtin/sources.ts'
import { startForwardProxy } from '../rig/forward-proxy.ts'

const proxy = await startForwardProxy()
const serve = (text: string) =>
  createServer(({ url, headers }, response) =>
    url === '/away'
      ? response.writeHead(302, { location: `http://inside.test:${port}/` }).end()
      : response.end(`${text} for ${headers.host}`),
  )
const [inside, outside] = [serve('Where the proxy resolves to'), serve('The checked address')]
await once(inside.listen(0, '127.0.0.1'), 'listening')
const { port } = inside.address()
await once(outside.listen(port, '127.0.0.2'), 'listening').catch(() => {})

beforeEach(({ skip }) => skip(!outside.listening, 'this machine has no address 127.0.0.2'))
afterEach(() => {
  proxy.passed.length = 0
  proxy.rules.refuses = () => false
})
afterAll(() => {
  proxy.close()
  for (const server of [inside, outside]) server.close().closeAllConnections()
})

async function resolve(host: string) {
  const addresses = {
    'pages.test': ['127.0.0.2'],
    'inside.test': ['127.0.0.1'],
    'both.test': ['127.0.0.1', '127.0.0.2'],
  }
  return addresses[host] ?? Promise.reject(Object.assign(new Error(), { code: 'ENOTFOUND' }))
}

async function get(host: string, { path = '/', direct = '', ...settings } = {}) {
  const { builtin } = configWith({ builtin: { webFetch: { allowPrivate: ['127.0.0.2'], ...settings } } })
  const server = { variable: 'HTTP_PROXY', url: new URL(proxy.url), headers: {} }
  const findProxy = ({ hostname }: URL) => (hostname === direct ? undefined : server)
  const tool = webFetchTool(builtin.webFetch, '0.0.0', resolve, undefined, findProxy)
  return (await attempt(tool, { url: `http://${host}:${port}${path}` })).text
}

test('the proxy is asked for the checked address, so its own answer for the name does not count', async () => {
  expect(await get('pages.test')).toContain(`The checked address for pages.test:${port}`)
  expect(await get('both.test', { trustProxy: true })).toContain('The checked address')
  expect(proxy.passed).toEqual(['CONNECT 127.0.0.2', 'CONNECT 127.0.0.2'])
})

test.each([false, true])(
  'a private address never reaches the proxy, with trustProxy %s',
  async (trustProxy) => {
    for (const host of ['inside.test', '127.0.0.1'])
      expect(await get(host, { trustProxy })).toContain('is not at a public address')
    expect(proxy.passed).toEqual([])
    expect(await get('pages.test', { trustProxy, path: '/away' })).toContain('inside.test is not at a public')
    expect(proxy.passed).toHaveLength(1)
  },
)

test('a name that cannot be checked goes to the proxy only if the proxy is trusted', async () => {
  expect(await get('unknown.test')).toMatch(/cannot be resolved on this machine.*trustProxy/)
  expect(proxy.passed).toEqual([])
  expect(await get('unknown.test', { trustProxy: true })).toContain('Where the proxy resolves to')
})

test('a proxy that takes only names is explained', async () => {
  proxy.rules.refuses = (_, host) => !host.endsWith('.test')
  expect(await get('pages.test')).toMatch(/HTTP 403.*trustProxy/)
  await get('pages.test', { trustProxy: true })
  expect(proxy.passed).toEqual(['GET pages.test'])
})

test('a name whose address is not for the proxy is fetched directly', async () => {
  expect(await get('pages.test', { direct: '127.0.0.2' })).toContain('The checked address')
  expect(proxy.passed).toEqual([])
})
