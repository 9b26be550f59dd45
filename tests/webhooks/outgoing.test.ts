import { randomBytes } from 'node:crypto'
import { Config, check } from '@turnkeep/contracts'
import { Webhook } from 'standardwebhooks'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, plan } from '../rig/plans.ts'
import { startToolServer, type ToolRequest } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const secret = `whsec_${randomBytes(24).toString('base64')}`
const requests: ToolRequest[] = []
/** By the conversation's thread: what the application does with each request in turn, before it answers 200. */
const scripts = new Map<string, ((request: ToolRequest) => void)[]>()
const application = await startToolServer((request) => {
  requests.push(request)
  const script = scripts.get(request.input.data?.thread)?.shift()
  if (script) script(request)
  else request.answer()
})
afterAll(application.close)

const hook = (name: string, settings = {}) => ({ url: `${application.url}/${name}`, secret, ...settings })
const answer =
  (status: number, headers = {}) =>
  ({ response }: ToolRequest) =>
    void response.writeHead(status, headers).end()

/** The requests about a conversation, verified as an application would, once there are that many. */
async function heard({ conversationId }: { conversationId: string }, count = 1) {
  const own = () => requests.filter(({ input }) => input.data?.conversationId === conversationId)
  await until(`${count} requests have come`, () => own().length >= count)
  return own().map(({ tool, body, headers }) => ({
    hook: tool,
    id: headers['webhook-id'],
    ...new Webhook(secret).verify(body, headers),
  }))
}

describe('an outgoing webhook', () => {
  const rig = useNode(eitherDatabase, {
    agents: {
      helper: { tools: { allow: ['delegate'], ask: ['refund'] } },
      quiet: {},
      away: { workspace: 'away' },
    },
    tools: { refund: application.tool('refund', { sensitive: ['card'] }) },
    outgoingWebhooks: {
      shop: hook('shop', { app: 'shop', agents: ['helper'], delivery: { backoff: '10ms', tries: 3 } }),
      team: hook('team', { events: 'turn.ended' }),
    },
  })
  let shop: Api
  beforeAll(async () => {
    shop = await rig.api.as('app', { name: 'shop' })
  })
  const deliveriesOf = async (turnId: string) =>
    (await rig.api.ok('GET', `/deliveries?turnId=${turnId}`)).items

  test('is signed, and tells of each way in which a turn ends, in order', async () => {
    const own = { thread: 'ends', user: 'ann' }
    const done = await shop.ask('héllo 🌍', own)
    rig.model.script('fail', (call) => call.refuse(401))
    await shop.ask('fail', own)
    const held = rig.model.hold('wait')
    const waiting = await shop.send('wait', own)
    await held.next()
    await shop.ok('POST', `/turns/${waiting.turnId}/cancel`)
    const about = {
      workspace: 'default',
      agent: 'helper',
      thread: 'ends',
      principal: { issuer: 'shop', user: 'ann' },
    }
    expect(await heard(done, 3)).toMatchObject([
      {
        hook: 'shop',
        id: expect.stringMatching(/^msg_[\w-]+$/),
        type: 'turn.ended',
        data: {
          ...about,
          turnId: done.id,
          status: 'completed',
          reply: 're: héllo 🌍',
          output: null,
          error: null,
        },
      },
      { data: { status: 'failed', reply: null, error: { code: 'model_unauthorized' } } },
      { data: { status: 'cancelled', turnId: waiting.turnId } },
    ])
  })

  test('tells of an approval, a child’s too, and not of the child’s end', async () => {
    const task = plan(rig.model, [['refund', { order: 'A-1', card: '4111' }]])
    const direct = await shop.send(task, { user: 'ann' })
    const approval = await approvalOf(rig.api, direct)
    expect(approval.input.card).toBe('[redacted]')
    expect(await heard(direct)).toMatchObject([
      { type: 'approval.requested', data: { approval, rootTurnId: direct.turnId } },
    ])

    const parent = await shop.send(plan(rig.model, [['delegate', { task }]]), { user: 'ann' })
    const { input } = await until('it is told', () =>
      requests.find(({ input }) => input.data?.rootTurnId === parent.turnId),
    )
    await decide(rig.api, input.data.approval, 'deny')
    expect(await heard(parent)).toMatchObject([{ type: 'turn.ended' }])
    expect(await deliveriesOf(input.data.turnId)).toHaveLength(1)
  })

  test('is told only what its audience may see', async () => {
    const [other, namesake] = [
      await rig.api.as('app'),
      await rig.api.as('app', { name: 'shop', workspace: 'away' }),
    ]
    const cases: [Api, object, string[]][] = [
      [shop, { user: 'ann' }, ['webhook:shop']],
      [await shop.as('user', { user: 'bob' }), {}, ['webhook:shop']],
      [shop, {}, ['webhook:shop', 'webhook:team']],
      [shop, { user: 'ann', agent: 'quiet' }, []],
      [other, { user: 'ann' }, []],
      [rig.api, { user: 'ann' }, []],
      [other, {}, ['webhook:team']],
      [namesake, {}, []],
    ]
    const told = []
    // Read as soon as the turn has ended: the same commit holds both.
    for (const [api, fields] of cases)
      told.push(
        (await deliveriesOf((await api.ask('hello', fields)).id)).map(({ surface }) => surface).sort(),
      )
    expect(told).toEqual(cases.map(([, , surfaces]) => surfaces))
  })

  test('is tried again under one id, follows no redirect, and keeps the next event waiting', async () => {
    const busy = answer(429, { 'retry-after': '1' })
    scripts.set('again', [
      ({ response }) => response.destroy(),
      answer(307, { location: '/elsewhere' }),
      busy,
    ])
    const first = await shop.ask('one', { thread: 'again', user: 'ann' })
    await shop.ask('two', { thread: 'again', user: 'ann' })
    const all = await heard(first, 5)
    expect(all.map(({ hook, data }) => `${hook} ${data.reply}`)).toEqual([
      ...Array(4).fill('shop re: one'),
      'shop re: two',
    ])
    expect(new Set(all.map(({ id }) => id)).size).toBe(2)
  })

  test.each([[[500, 404, 500]], [[410]]])(
    'is a dead letter after %j, which an operator sees and retries',
    async (statuses) => {
      const thread = statuses.join()
      scripts.set(
        thread,
        statuses.map((status) => answer(status)),
      )
      const turn = await shop.ask('hello', { thread, user: 'ann' })
      const dead = await until('it is given up', async () =>
        (await deliveriesOf(turn.id)).find(({ status }) => status === 'dead'),
      )
      expect(dead.error).toBe(`The application answered ${statuses.at(-1)}.`)
      expect((await rig.api.ok('GET', '/alerts')).items).toContainEqual(
        expect.objectContaining({ kind: 'dead_letter', target: dead.id }),
      )
      await rig.api.ok('POST', `/deliveries/${dead.id}/retry`)
      expect((await heard(turn, statuses.length + 1)).at(-1).id).toBe(`msg_${dead.id}`)
    },
  )
})

test.skipIf(!hasPostgres)('another gateway sends again what a killed one was sending', async (context) => {
  const { spawn, join } = await startCluster(context, 'postgres', {
    outgoingWebhooks: { team: hook('team') },
  })
  const [doomed] = await Promise.all([spawn('gateway'), join('runtime')])
  scripts.set('killed', [() => {}])
  const receipt = await doomed.api.send('hello', { thread: 'killed' })
  const [first] = await heard(receipt)
  await doomed.end('SIGKILL')
  await join('gateway')
  expect(await heard(receipt, 2)).toEqual([first, first])
})

test('a reload adds one', async (context) => {
  const { model, join } = await startCluster(context, eitherDatabase)
  const node = await join()
  const config = Config.parse(configFor(model, { outgoingWebhooks: { added: hook('added') } }))
  await node.reload(() => ({ config, origin: { folder: '.', privatePaths: [], variables: {} } }))
  expect(await heard(await node.api.ask('hello'))).toMatchObject([{ hook: 'added' }])
})

test.each([
  [{ agents: ['helpr'] }, 'Did you mean "helper"?'],
  [{ workspace: 'nowhere' }, 'No agent is in this workspace'],
  [{ events: ['turn.end'] }, 'Did you mean "turn.ended"?'],
  [{ secret: 'whsec_!' }, 'A secret needs 16'],
])('the config refuses %j', (settings, message) => {
  const config = configFor(
    { baseUrl: application.url },
    { outgoingWebhooks: { team: hook('team', settings) } },
  )
  expect(check(Config, config).mistakes[0].message).toContain(message)
})
