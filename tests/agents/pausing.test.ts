import { randomUUID } from 'node:crypto'
import { afterAll, afterEach, describe, expect, onTestFinished, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newPostgres, onBothDatabases } from '../rig/databases.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { holdOpen } from '../rig/locks.ts'
import { startModelServer } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const service = await startToolServer()
afterAll(service.close)

const parts = {
  agents: { helper: { tools: { allow: ['ship', 'sync', 'memory_write'], ask: ['refund'] } }, other: {} },
  tools: {
    ship: service.tool('ship'),
    refund: service.tool('refund'),
    sync: service.tool('sync', { effect: 'idempotent' }),
  },
}

const pause = (api: Api, body = {}) => api.ok('POST', '/agents/helper/pause', body)
const resume = (api: Api) => api.ok('POST', '/agents/helper/resume', {})
const setAside = (api: Api, turn: { conversationId: string }) =>
  until('the turn is set aside', async () =>
    (await api.events(turn)).some(({ data }) => data.reason === 'paused'),
  )
/** Jobs are fetched oldest first, so any earlier one has had its chance by the time that this is answered. */
const queueIsServed = async (api: Api) =>
  expect((await api.ask('hi', { agent: 'other' })).reply).toBe('re: hi')

onBothDatabases('a paused agent', (kind) => {
  const rig = useNode(kind, parts)
  afterEach(() => resume(rig.api))

  test('takes messages, says once why they wait, and answers them in order afterwards', async () => {
    await pause(rig.api, { reason: 'A secret reason' })
    const first = await rig.api.send('one')
    const { conversationId } = first
    await rig.api.send('two', { conversationId })
    const last = await rig.api.send('three', { conversationId, mode: 'followup' })
    await queueIsServed(rig.api)
    expect(await rig.api.turn(first)).toMatchObject({ status: 'queued', attempt: 0 })
    const events = await rig.api.events(first)
    expect(events.filter(({ data }) => data.code === 'agent_paused').map(({ turnId }) => turnId)).toEqual([
      first.turnId,
      last.turnId,
    ])
    expect(JSON.stringify(events)).not.toContain('secret')

    await resume(rig.api)
    await ended(rig.api, last)
    expect(await rig.api.replies(first)).toEqual(['re: one + two', 're: three'])
  })

  test('has its model call cut off at once, and replies once', async () => {
    const held = rig.model.hold('slow')
    const turn = await rig.api.send('slow')
    const call = await held.next()
    await pause(rig.api)
    expect((await rig.api.turn(turn)).status).toBe('queued')
    await call.closed
    await resume(rig.api)
    ;(await held.next()).reply('at last')
    await ended(rig.api, turn)
    expect(await rig.api.replies(turn)).toEqual(['at last'])
  })

  test.each(['ship', 'memory_write'])(
    'lets a running tool end, and does not start %s after it',
    async (next) => {
      const [a, b] = [randomUUID(), randomUUID()]
      const held = service.hold(a)
      const input = next === 'ship' ? { order: b } : { text: b }
      const turn = await rig.api.send(
        plan(rig.model, [
          ['ship', { order: a }],
          [next, input],
        ]),
      )
      const request = await held.next()
      await pause(rig.api)
      request.answer()
      await setAside(rig.api, turn)
      expect(await statusesOf(rig.api, turn)).toEqual(['succeeded', 'requested'])
      expect(service.requestsFor(b)).toEqual([])

      await resume(rig.api)
      await ended(rig.api, turn)
      expect(await statusesOf(rig.api, turn)).toEqual(['succeeded', 'succeeded'])
      expect(service.requestsFor(a)).toHaveLength(1)
    },
  )

  test('does not ask the model again after its last tool', async () => {
    const order = randomUUID()
    const held = service.hold(order)
    const turn = await rig.api.send(plan(rig.model, [['ship', { order }]]))
    const request = await held.next()
    await pause(rig.api)
    const calls = rig.model.calls.length
    request.answer()
    await setAside(rig.api, turn)
    expect(rig.model.calls).toHaveLength(calls)
    await resume(rig.api)
    expect((await ended(rig.api, turn)).reply).toBe('done')
  })

  test('does not try a tool again', async () => {
    const order = randomUUID()
    const held = service.hold(order)
    const turn = await rig.api.send(plan(rig.model, [['sync', { order }]]))
    const request = await held.next()
    await pause(rig.api)
    request.answer('', 502)
    await setAside(rig.api, turn)
    expect(service.requestsFor(order)).toHaveLength(1)
    await resume(rig.api)
    ;(await held.next()).answer()
    expect((await ended(rig.api, turn)).reply).toBe('done')
  })

  test('keeps an approved call for later, and can have a turn cancelled', async () => {
    const order = randomUUID()
    const turn = await rig.api.send(plan(rig.model, [['refund', { order }]]))
    const approval = await approvalOf(rig.api, turn)
    await pause(rig.api)
    await decide(rig.api, approval, 'approve')
    const unwanted = await rig.api.send('never mind')
    expect((await rig.api.ok('POST', `/turns/${unwanted.turnId}/cancel`)).status).toBe('cancelled')
    await queueIsServed(rig.api)
    expect([(await rig.api.turn(turn)).status, service.requestsFor(order)]).toEqual(['queued', []])
    await resume(rig.api)
    await ended(rig.api, turn)
    expect(service.requestsFor(order)).toHaveLength(1)
  })

  test('is listed as such, and each change is audited once', async () => {
    const operator = await rig.api.as('operator', { name: 'on-call' })
    await pause(operator, { reason: 'Wrong prices' })
    await pause(operator, { reason: 'Again' })
    expect((await rig.api.ok('GET', '/agents')).items).toMatchObject([{ paused: true }, { paused: false }])
    expect((await rig.api.ok('GET', '/agents/helper')).pause).toMatchObject({
      by: { name: 'on-call' },
      reason: 'Wrong prices',
    })
    await resume(operator)
    await resume(operator)
    const { items } = await rig.api.ok('GET', '/audit?what=agent.')
    expect(items.filter(({ actor }) => actor.name === 'on-call')).toMatchObject([
      { what: 'agent.resumed', target: 'helper' },
      { what: 'agent.paused', target: 'helper', detail: { reason: 'Wrong prices' } },
    ])
  })
})

describe.skipIf(!hasPostgres)('a pause, with several nodes on PostgreSQL', () => {
  async function setUp() {
    const [model, database] = [await startModelServer(), await newPostgres()]
    onTestFinished(model.close)
    async function start(role: 'gateway' | 'runtime' | 'all') {
      const node = await startInProcess(database, configFor(model, parts), role)
      onTestFinished(node.stop)
      return node
    }
    return { model, database, start }
  }

  test('reaches another node’s turns, leaves them no node or job, and outlasts every process', async () => {
    const { model, database, start } = await setUp()
    const [gateway, runtime] = [await start('gateway'), await start('runtime')]
    const held = model.hold('slow')
    const turn = await gateway.api.send('slow')
    const call = await held.next()
    await pause(gateway.api)
    await call.closed
    await Promise.all([gateway.stop(), runtime.stop()])

    const { api } = await start('all')
    await queueIsServed(api)
    const holding = `select from turnkeep.turns where node_id is not null union all select from turnkeep_queue.job where id = $1`
    expect(await runSql(database.url, holding, [turn.turnId])).toEqual([])
    expect(await api.turn(turn)).toMatchObject({ status: 'queued', attempt: 1 })
    await resume(api)
    ;(await held.next()).reply('at last')
    expect((await ended(api, turn)).reply).toBe('at last')
  })

  test('is not answered while a write that missed it is uncommitted', async () => {
    const { model, database, start } = await setUp()
    const { api } = await start('all')
    const held = model.hold('slow')
    const turn = await api.send('slow')
    await held.next()
    const lock = 'select from turnkeep.conversations where id = $1 for update'
    const writing = await holdOpen(database.url, lock, turn.conversationId)
    const pausing = pause(api)
    expect(await Promise.race([pausing, writing.waitedFor()])).toBe(true)
    await writing.commit()
    expect((await pausing).paused).toBe(true)
  })
})
