import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { newDatabase, scratchFolder } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'

const [PAGE, SCRIPT] = ['<!doctype html><title>Console</title>', 'console.log("hello")\n'.repeat(500)]
let built: Awaited<ReturnType<typeof startInProcess>>
let unbuilt: typeof built
const get = (path: string) => fetch(built.url + path)

beforeAll(async () => {
  const folder = join(scratchFolder(), 'console')
  mkdirSync(join(folder, 'assets'), { recursive: true })
  writeFileSync(join(folder, 'index.html'), PAGE)
  writeFileSync(join(folder, 'assets', 'index-a1b2c3.js'), SCRIPT)
  writeFileSync(join(folder, '..', 'beside.txt'), 'not the console’s')
  const [database, config] = [await newDatabase('postgres'), configFor({ baseUrl: 'http://127.0.0.1:1/v1' })]
  built = await startInProcess(database, config, 'gateway', 0, folder)
  unbuilt = await startInProcess(database, config, 'gateway')
})
afterAll(() => Promise.all([built.stop(), unbuilt.stop()]))

test.each(['/', '/inbox', '/agents/helper/memory?q=a.b', '/agents/helper/tools/notes.md'])(
  '%s is the page, which may not be framed or run inline script',
  async (path) => {
    const response = await get(path)
    expect(await response.text()).toBe(PAGE)
    expect(response.headers.get('cache-control')).toBe('no-cache')
    expect(response.headers.get('content-security-policy')?.split('; ')).toEqual(
      expect.arrayContaining([
        "default-src 'none'",
        "script-src 'self'",
        "connect-src 'self'",
        "frame-ancestors 'none'",
      ]),
    )
  },
)

test('a hashed file is compressed, and cached for good', async () => {
  const response = await get('/assets/index-a1b2c3.js')
  expect(await response.text()).toBe(SCRIPT)
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'text/javascript; charset=utf-8',
    'content-encoding': 'gzip',
    'cache-control': 'public, max-age=31536000, immutable',
    'x-content-type-options': 'nosniff',
  })
})

test.each([
  '/api',
  '/api/v1/nothing',
  '/surfaces/team/events',
  '/callbacks/a/b',
  '/assets/gone-d4e5f6.js',
  '/robots.txt',
  '/assets/..%2f..%2fbeside.txt',
])('%s is an error, and never the page', async (path) => {
  const response = await get(path)
  expect(await response.json()).toMatchObject({ code: 'not_found' })
  expect(response.headers.get('cache-control')).toBe('no-store')
})

test('without a build, a page says what to do', async () => {
  expect(await (await fetch(`${unbuilt.url}/inbox`)).text()).toContain('npm run build')
})
