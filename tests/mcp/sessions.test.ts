import { once } from 'node:events'
import { createServer } from 'node:http'
import { principalId } from '@turnkeep/contracts'
import { expect, onTestFinished, test } from 'vitest'
import { until } from '../rig/until.ts'
import { startNotesServer } from './notes-server.ts'
import { openSource } from './opened.ts'
import { everything, httpShop, stdioShop } from './peers.ts'

async function open(servers: object) {
  const source = await openSource(servers)
  onTestFinished(source.close)
  return source
}

async function openShop(settings = {}) {
  const shop = stdioShop()
  const source = await open({ shop: { ...shop.config, ...settings } })
  const pidOf = async (user: string) => Number(await source.text('shop_pid', {}, { scope: `person:${user}` }))
  return { shop, source, pidOf }
}

test('each audience has a process of its own, and sees only its own changes to the list', async () => {
  const { shop, source, pidOf } = await openShop()
  const [ana, ben] = [await pidOf('ana'), await pidOf('ben')]
  expect([shop.started(), await pidOf('ana')]).toEqual([[ana, ben], ana])
  await source.call('shop_grow', {}, { scope: 'person:ana' })
  await until('the new tool is listed', () => source.find('shop_newcomer', 'person:ana'))
  for (const scope of ['person:ben', 'person:cy'])
    expect(await source.names(scope)).not.toContain('shop_newcomer')
  await source.close()
  expect(shop.alive()).toEqual([])
})

test('with shared: true all audiences have one process', async () => {
  const { shop, pidOf } = await openShop({ shared: true })
  expect([await pidOf('ana'), await pidOf('ben')]).toEqual([...shop.started(), ...shop.started()])
})

test('two people in a channel have a session each, and their accounts’ instructions stay out of it', async () => {
  const notes = await startNotesServer()
  onTestFinished(notes.close)
  const people = ['ana', 'ben'].map((user) => ({
    kind: 'person',
    personId: user,
    issuer: 'app',
    user,
    role: 'user',
  }))
  for (const { user: id } of people)
    notes.service.accessTokens.set(`token-of-${id}`, { account: id, scope: '' })
  const credentials = {
    find: async ({ principal }) => ({ token: `token-of-${principal.user}`, version: '1' }),
  }
  const source = await openSource(
    { notes: { url: notes.url, auth: { type: 'token' } } },
    undefined,
    credentials,
  )
  onTestFinished(source.close)
  const offers = await Promise.all(people.map((principal) => source.offer('channel:team', principal)))
  expect(offers.map(({ tools, instructions }) => [tools[1].name, instructions])).toEqual([
    ['notes_of_ana', []],
    ['notes_of_ben', []],
  ])
  expect([...notes.sessions.values()].map(({ account }) => account).sort()).toEqual(['ana', 'ben'])
  expect((await source.offer(principalId(people[0]), people[0])).instructions).toEqual([
    expect.stringContaining('notes of ana'),
  ])
})

test('an idle process is ended, and is never handed to another audience', async () => {
  const { shop, source, pidOf } = await openShop({ idleTimeout: '200ms' })
  const used = [await pidOf('ana'), await pidOf('ben')]
  await until('both have ended', () => !shop.alive().some((pid) => used.includes(pid)))
  expect(used).not.toContain(await pidOf('cy'))
  expect(source.logs.join()).not.toContain('warn')
})

test('at maxSessions the longest unused session ends, and a call is refused if all are in use', async () => {
  const shop = await httpShop()
  onTestFinished(shop.stop)
  const source = await open({ shop: { ...shop.config, maxSessions: 2 } })
  const refund = (user: string) => source.text('shop_refund', {}, { scope: `person:${user}` })
  for (const user of ['ana', 'ben', 'ana', 'cy', 'ana']) await refund(user)
  expect(shop.opened).toBe(3)
  await until('one session has ended', () => shop.sessions.size === 2)

  let release = () => {}
  shop.gate = new Promise((resolve) => {
    release = resolve
  })
  const running = [refund('ana'), refund('cy')]
  await until('both have arrived', () => shop.calls.length === 7)
  expect(await refund('ben')).toBe('refused: All 2 sessions with the MCP server "shop" are in use.')
  release()
  expect(await Promise.all(running)).toEqual(['refunded', 'refunded'])
})

test('instructions are bounded, and can be turned off', async () => {
  const wordy = `import('./shop.js').then((shop) => shop.serve('Be kind. '.repeat(1000)))`
  const source = await open({
    wordy: { command: process.execPath, args: ['-e', wordy] },
    quiet: { ...everything, instructions: false },
  })
  const { instructions } = await source.offer()
  expect(instructions).toEqual([
    expect.stringMatching(/^The MCP server "wordy".*\nBe kind.*\n\[The rest is left out.\]$/),
  ])
  expect(instructions[0].length).toBeLessThan(4200)
})

test.each([200, 400])(
  'a server that speaks only a newer revision, and says so with HTTP %i, is named as one',
  async (status) => {
    const error = {
      code: -32022,
      message: 'Unsupported protocol version',
      data: { supported: ['2026-07-28'] },
    }
    const server = createServer((_, response) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ jsonrpc: '2.0', id: 0, error })),
    ).listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const url = `http://127.0.0.1:${server.address().port}/mcp`
    const source = await open({ plain: { url }, locked: { url, auth: { type: 'oauth' } } })
    await source.tools()
    for (const name of ['plain', 'locked'])
      expect(source.alerts.get(`mcpServers.${name}`)).toContain('It speaks none of the revisions of MCP')
  },
)
