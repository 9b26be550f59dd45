/** Every URL here leads to one of this file's two servers, with or without the guard and the injected resolver. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { afterAll, afterEach, beforeEach, expect, test } from 'vitest'
import { webFetchTool } from '../../runtime/src/tools/web-fetch/source.ts'
import { attempt, configWith } from './sources.ts'

const routes = new Map()
let reachedForbidden = 0
const forbidden = createServer((_, response) => response.end('private')).on(
  'connection',
  () => reachedForbidden++,
)
await once(forbidden.listen(0, '127.0.0.1'), 'listening')
const { port } = forbidden.address()
const allowed = createServer((request, response) => routes.get(request.url)(response, request))
await once(allowed.listen(port, '127.0.0.2'), 'listening').catch((error) => {
  if (error.code !== 'EADDRNOTAVAIL') throw error
})
const ORIGIN = `http://127.0.0.2:${port}`

beforeEach(({ skip }) => skip(!allowed.listening, 'this machine has no address 127.0.0.2'))
afterEach(() => expect(reachedForbidden).toBe(0))
afterAll(() => {
  for (const server of [allowed, forbidden]) server.close().closeAllConnections()
})

function route(handle) {
  const path = `/${routes.size}`
  routes.set(path, handle)
  return ORIGIN + path
}
const page = (body, type = 'text/html', more = {}, status = 200) =>
  route((response) => response.writeHead(status, { 'content-type': type, ...more }).end(body))
const redirect = (location: string) => page('', 'text/plain', { location }, 302)
const byName = (url: string) => url.replace('127.0.0.2', 'localhost')
const refusal = (words: string) => ({ kind: 'refused', text: expect.stringContaining(words) })

function get(url: string, { resolve = async () => ['127.0.0.1'], ...settings } = {}) {
  const { builtin } = configWith({ builtin: { webFetch: { allowPrivate: ['127.0.0.2/32'], ...settings } } })
  return attempt(webFetchTool(builtin.webFetch, '0.0.0', resolve), { url })
}

test('a page comes as Markdown, with whole links and nothing that a browser hides', async () => {
  const url = page(`<title>Prices</title><style>p{}</style><h1>Tea &amp; cake</h1><script>run()</script>
    <p>See <a href="more?a=1">more</a><p hidden>unseen</p><img src="data:image/png;base64,AAAA">
    <ul><li>one<li>two</ul><pre><code>a * b</code></pre>
    <table><tr><th>Item<th>Price<tr><td>Tea<td>200</table>`)
  const { text } = await get(redirect(url))
  expect(text.replaceAll(/ +/g, ' ').split(/\n+/)).toEqual([
    `URL: ${url}`,
    'Title: Prices',
    '# Tea & cake',
    `See [more](${ORIGIN}/more?a=1)`,
    '- one',
    '- two',
    '```',
    'a * b',
    '```',
    '| Item | Price |',
    '| --- | --- |',
    '| Tea | 200 |',
  ])
})

test.each([
  ['the header', Buffer.from([0x93, 0xfa, 0x96, 0x7b]), 'text/html; charset=Shift_JIS', '日本'],
  ['a meta tag', Buffer.from('<meta charset=windows-1251>\xe4\xe0', 'latin1'), 'text/html', 'да'],
  ['a byte order mark', Buffer.from('\ufeff<p>é', 'utf16le'), 'text/html', 'é'],
  ['nothing, in UTF-8', Buffer.from('<p>é€</p>'), 'text/html', 'é€'],
  ['nothing, in Windows-1252', Buffer.from('<p>\xe9\x80</p>', 'latin1'), 'text/html', 'é€'],
  ['the header of plain text', Buffer.from('<b>\xe9', 'latin1'), 'text/plain; charset=iso-8859-1', '<b>é'],
])('the charset is told by %s', async (_, body, type, text) => {
  expect((await get(page(body, type))).text.split('\n')[1]).toBe(text)
})

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('%s is unpacked, up to the bound', async (encoding, pack) => {
  const url = page(pack('a'.repeat(100_000)), 'text/plain', { 'content-encoding': encoding })
  expect((await get(url, { maxBytes: 5 })).text).toBe(
    `URL: ${url}\n[Only the first 5 bytes were read.]\naaaaa`,
  )
})

test('a file is kept whole or not at all', async () => {
  const url = page(Buffer.from([0, 1, 2]), 'image/png')
  expect((await get(url)).files).toMatchObject([{ mediaType: 'image/png', data: Buffer.from([0, 1, 2]) }])
  expect(await get(url, { maxBytes: 2 })).toMatchObject(refusal('larger than 2 bytes'))
})

test('a failure is named, and only a passing one is worth another try', async () => {
  expect(await get(page('gone', 'text/plain', {}, 404))).toMatchObject({
    ...refusal('404. gone'),
    retryable: false,
  })
  expect(await get(page('', 'text/plain', {}, 503))).toMatchObject({ ...refusal('503'), retryable: true })
  expect(await get(route((response) => response.destroy()))).toMatchObject({ retryable: true })
  expect(await get(page('junk', 'text/plain', { 'content-encoding': 'gzip' }))).toMatchObject(
    refusal('Z_DATA'),
  )
  const loop = route((response, { url }) => response.writeHead(302, { location: url }).end())
  expect(await get(loop)).toMatchObject(refusal('more than 5 times'))
})

test('a body, a lookup or a conversion that does not end is given up', async () => {
  const [timeout, late] = ['300ms', refusal('not read within')]
  expect(
    await get(
      route((response) => response.write('a')),
      { timeout },
    ),
  ).toMatchObject(late)
  expect(await get(byName(page('')), { timeout, resolve: () => new Promise(() => {}) })).toMatchObject(late)
  expect(await get(page('<div><b>'.repeat(400_000)), { timeout })).toMatchObject(late)
})

test.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
  '%s is refused, also after a redirect',
  async (host) => {
    const url = `http://${host}:${port}/`
    for (const start of [url, redirect(url)])
      expect(await get(start)).toMatchObject(refusal('not at a public address'))
  },
)

test('only http and https are fetched, without credentials', async () => {
  for (const url of [import.meta.url, `ftp://127.0.0.1:${port}/`, 'data:text/plain,a'])
    for (const start of [url, redirect(url)])
      expect(await get(start)).toMatchObject(refusal('starts with http://'))
  expect(await get(page('').replace('//', '//a:b@'))).toMatchObject(refusal('password'))
})

test('it connects to the address that it checked, whatever the name leads to later or besides', async () => {
  const url = byName(page('public', 'text/plain'))
  const answers = [['127.0.0.1', '127.0.0.2']]
  const resolve = async () => answers.shift() ?? ['127.0.0.1']
  expect((await get(url, { resolve })).text).toBe(`URL: ${url}\npublic`)
  expect(await get(url, { resolve })).toMatchObject(refusal('not at a public address'))
})

test('nothing private is allowed by default, and a host can be allowed by name', async () => {
  const [url, resolve] = [byName(page('wiki', 'text/plain')), async () => ['127.0.0.2']]
  expect(await get(url, { resolve, allowPrivate: undefined })).toMatchObject(refusal('allowPrivate'))
  expect((await get(url, { resolve, allowPrivate: 'localhost' })).kind).toBe('ok')
  expect(() => get(url, { allowPrivate: ['localhost:80'] })).toThrow('no scheme or port')
})
