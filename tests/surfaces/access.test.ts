import { afterAll, expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { afterLosingAccess } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const [platform, tools] = [await startTestChat(), await startToolServer()]
afterAll(() => Promise.all([platform.close(), tools.close()]))
platform.groups.staff = ['grace']

const rig = useNode(eitherDatabase, {
  agents: { helper: { tools: { allow: ['refund', 'memory_*'] } } },
  tools: { refund: tools.tool('refund') },
  surfaces: {
    chat: platform.config({ allow: { channels: ['general'], users: ['ada'], groups: ['staff'] } }),
    closed: platform.config({ allow: { pairing: false } }),
    slow: platform.config({ messagesPerMinute: 2 }),
  },
})
const chat = (surface?: string) => platform.at(rig.api, surface)
const turnkeep = (...args: string[]) =>
  run(args, { env: { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN } })
/** A message that is not taken leaves nothing behind, and the gateway has decided that before it answers. */
const isTaken = async ({ address }: { address: string }) =>
  (await rig.api.ok('GET', '/conversations?limit=200')).items.some(({ thread }) => thread === address)

async function codeOf(user: string) {
  const { address } = await chat().say('let me in', { user, channel: `D-${user}` })
  return /code `(.*?)`/.exec((await platform.textsAt(address))[0])[1]
}

test('a surface with no lists takes nothing', async () => {
  await chat('closed').say('hello')
  await chat('closed').say('hello', { channel: 'D-closed' })
  // The other surfaces share the platform, and one that is still catching up may rightly take the mention.
  expect((await rig.api.ok('GET', '/conversations?surface=closed')).items).toEqual([])
  expect((await rig.api.ok('GET', '/pairings')).items).toEqual([])
  expect(await chat('closed').command('status')).toBe('You have no access in this channel. Ask an operator.')
})

test('a listed channel admits all its members, and no other channel admits even a listed person', async () => {
  const member = await chat().say('from a member', { user: 'anyone' })
  expect(await platform.textsAt(member.address)).toEqual(['re: from a member'])
  expect(await isTaken(member)).toBe(true)
  expect(await isTaken(await chat().say('elsewhere', { user: 'ada', channel: 'random' }))).toBe(false)
})

test('listed people and members of listed groups may send DMs, which are private to them', async () => {
  for (const user of ['ada', 'grace']) {
    const { address } = await chat().say(`from ${user}`, { user, channel: `D-${user}` })
    expect(await platform.textsAt(address)).toEqual([`re: from ${user}`])
  }
  const viewer = await rig.api.as('viewer')
  expect((await viewer.ok('GET', '/conversations')).items.map(({ thread }) => thread)).not.toContain('D-ada')
})

test('a message is not acknowledged while its sender’s groups cannot be looked up, and is fetched later', async () => {
  const mend = platform.fault(({ method }) => method === 'lookUp' && { status: 503 })
  const message = platform.write('who am I', { user: 'grace', channel: 'D-later' })
  await expect(chat().hand(message)).rejects.toThrow('503')
  mend()
  expect(await platform.textsAt('D-later')).toEqual(['re: who am I'])
})

test('a stranger gets one code and no turn, and is let in when an operator types it', async () => {
  const code = await codeOf('linus')
  await chat().say('please', { user: 'linus', channel: 'D-linus' })
  expect((await turnkeep('pairings')).stdout).toMatch(new RegExp(`${code} .* chat +linus .* pending`))
  const viewer = await rig.api.as('viewer')
  expect((await viewer.request('POST', `/pairings/${code}/confirm`)).status).toBe(403)

  const confirmed = await turnkeep('pairings', 'confirm', code.toLowerCase().replace('-', ''))
  expect(confirmed.stdout).toBe('linus may now send DMs on chat.\n')
  await platform.textsAt('D-linus', 2)
  await chat().say('thanks', { user: 'linus', channel: 'D-linus' })
  expect((await platform.textsAt('D-linus', 3)).slice(1)).toEqual([
    'An operator has let you in. Send your message again.',
    're: thanks',
  ])
  expect(rig.model.callsWith('please')).toEqual([])
  expect((await rig.api.ok('GET', '/audit')).items.map(({ what }) => what)).toContain('pairing.confirmed')
})

test('a pairing that is taken back stops the tools of a turn under way, and lets nothing more in', async () => {
  const code = await codeOf('mallory')
  await rig.api.ok('POST', `/pairings/${code}/confirm`)
  const held = rig.model.hold('refund me')
  await chat().say('refund me', { user: 'mallory', channel: 'D-mallory' })
  const call = await held.next()
  await rig.api.ok('POST', `/pairings/${code}/refuse`)
  call.callTools(['refund', { order: 'm1' }])
  expect(await afterLosingAccess(rig.api)).toEqual({
    result: expect.stringContaining('no longer has access'),
    error: 'access_ended',
  })
  expect(rig.model.callsWith('refund me')).toHaveLength(1)
  expect(tools.requestsFor('m1')).toEqual([])

  expect(await isTaken(await chat().say('again', { user: 'mallory', channel: 'D-mallory-2' }))).toBe(false)
})

test('a sender over the limit is told once, and others go on', async () => {
  const sent = []
  for (const text of ['1st', '2nd', '3rd', '4th']) sent.push(await chat('slow').say(text, { user: 'hasty' }))
  const other = await chat('slow').say('calm')
  expect(await platform.textsAt(sent[2].address)).toEqual([expect.stringContaining('more than 2 messages')])
  expect(await platform.textsAt(other.address)).toEqual(['re: calm'])
  expect(await Promise.all(sent.map(isTaken))).toEqual([true, true, false, false])
  const { items } = await rig.api.ok('GET', '/deliveries?surface=slow')
  expect(items.filter(({ address }) => address === sent[3].address)).toEqual([])
})

test('linked identities share one memory, and a moved one loses its tokens', async () => {
  const recalls = (text: string) => JSON.stringify(rig.model.callsWith(text)[0].raw).includes('lime tea')
  rig.model.script('remember', (call) =>
    call.results.length > 0
      ? call.reply('Noted.')
      : call.callTools(['memory_write', { text: 'Likes lime tea.' }]),
  )
  await chat().say('remember', { channel: 'D-tea' })
  await platform.textsAt('D-tea')
  const app = await rig.api.as('app', { name: 'shop' })
  const minted = await app.ok('POST', '/tokens', { name: 'web', role: 'user', user: '42', expires: '1h' })
  await app.ask('which tea?', { user: '42' })
  expect(recalls('which tea?')).toBe(false)

  const adas = (await turnkeep('people', '--user', 'ada', '--json')).stdout.split('\n')
  const ada = JSON.parse(adas.find((line) => line.includes('module:chat')))
  const link = ['people', 'link', ada.id, '--issuer', 'shop', '--user', '42']
  expect((await turnkeep(...link)).stderr).toContain('already another person')
  expect((await turnkeep(...link, '--move')).stdout).toBe('These are one person: module:chat/ada, shop/42.\n')
  await app.ask('which tea now?', { user: '42' })
  expect(recalls('which tea now?')).toBe(true)
  const headers = { authorization: `Bearer ${minted.token}` }
  expect((await rig.api.request('GET', '/conversations', undefined, headers)).status).toBe(401)
  await until('all is delivered', () => platform.working.size === 0)
})
