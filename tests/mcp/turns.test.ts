import { expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { actionsOf, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'
import { until } from '../rig/until.ts'
import { stdioShop } from './peers.ts'

const SHOP_KEY = 'shop-key-4f9a1c'
const shop = stdioShop()
const withKey = { ...shop.config, env: { ...shop.config.env, SHOP_KEY } }

const rig = useNode(eitherDatabase, {
  agents: {
    helper: { tools: { allow: ['shop_refund', 'shop_gossip', 'shop_crash', 'loud_gossip', 'down_*'] } },
    bare: {},
  },
  mcpServers: {
    shop: {
      ...withKey,
      autoApprove: ['pid'],
      toolSettings: { refund: { bind: { asker: 'principal.id' }, sensitive: 'card' } },
    },
    loud: { ...withKey, logStderr: true },
    down: { url: `http://127.0.0.1:${await freePort()}/mcp` },
  },
})

test('a discovered tool is not granted, whatever autoApprove says', async () => {
  const receipt = await rig.api.send(plan(rig.model, [['shop_pid']]))
  await rig.api.settled(receipt)
  expect([await statusesOf(rig.api, receipt), shop.calls('pid')]).toEqual([['denied'], []])
  await rig.api.ask('what is offered')
  const offered = rig.model.callsWith('what is offered')[0].body.tools.map((tool) => tool.function.name)
  expect(offered).toEqual(['shop_crash', 'shop_gossip', 'shop_refund', 'loud_gossip'])
  await rig.api.ask('and to you', { agent: 'bare' })
  expect(rig.model.callsWith('and to you')[0].body.tools).toBeUndefined()
})

test('a server that is down raises an alert', async () => {
  const alert = await until('there is an alert', async () => (await rig.api.ok('GET', '/alerts')).items[0])
  expect(alert).toMatchObject({ target: 'mcpServers.down', detail: expect.stringContaining('ECONNREFUSED') })
})

test('a call carries its verified context, and follows its toolSettings', async () => {
  const receipt = await rig.api.send(plan(rig.model, [['shop_refund', { asker: 'forged', card: '4111' }]]))
  expect((await rig.api.settled(receipt)).reply).toBe('refunded')
  const [[action], [call]] = [await actionsOf(rig.api, receipt), shop.calls('refund')]
  expect(call.arguments).toEqual({ asker: action.input.asker, card: '4111' })
  expect(action.input).toEqual({ asker: expect.stringMatching(/^service:/), card: '[redacted]' })
  expect(call._meta['turnkeep/context']).toMatchObject({ actionId: action.id, turnId: receipt.turnId })
})

test('what a server prints is logged only on request, as a field and without secrets', async () => {
  const message = plan(rig.model, [
    ['shop_gossip', { text: 'private words' }],
    ['loud_gossip', { text: 'open words' }],
  ])
  expect((await rig.api.settled(await rig.api.send(message))).reply).toMatch(
    /^(The key is \[redacted\]\n?){2}$/,
  )
  const line = await until('the line is logged', () => rig.logs.find((line) => line.includes('open words')))
  expect(JSON.parse(line)).toMatchObject({ level: 30, server: 'loud' })
  expect(rig.logs.join()).not.toMatch(new RegExp(`private words|${SHOP_KEY}`))
})

test('a call whose server dies is unknown, and is not repeated', async () => {
  const receipt = await rig.api.send(plan(rig.model, [['shop_crash']]))
  await rig.api.settled(receipt)
  expect([await statusesOf(rig.api, receipt), shop.calls('crash').length]).toEqual([['unknown'], 1])
})

test('twenty turns share one wrapped server, a restart replaces it, and an approved call finds it', async () => {
  const wrapped = stdioShop({ wrapped: true })
  const database = await newDatabase(eitherDatabase)
  const config = configFor(rig.model, {
    agents: { helper: { tools: { allow: 'shop_pid', ask: 'shop_refund' } } },
    mcpServers: { shop: wrapped.config },
  })
  const first = await startInProcess(database, config)
  const turns = await Promise.all(
    Array.from({ length: 20 }, async () =>
      first.api.settled(await first.api.send(plan(rig.model, [['shop_pid']]))),
    ),
  )
  expect([...new Set(turns.map(({ reply }) => Number(reply)))]).toEqual(wrapped.started())
  const receipt = await first.api.send(plan(rig.model, [['shop_refund']]))
  const approval = await approvalOf(first.api, receipt)
  await first.stop()
  expect(wrapped.alive()).toEqual([])

  const second = await startInProcess(database, config)
  await decide(second.api, approval, 'approve')
  expect(await ended(second.api, receipt)).toMatchObject({ status: 'completed', reply: 'refunded' })
  expect([wrapped.calls('refund').length, wrapped.alive().length]).toEqual([1, 1])
  await second.stop()
  expect([wrapped.started().length, wrapped.alive()]).toEqual([2, []])
})

test('a node that is killed with SIGKILL leaves no server behind', async () => {
  const wrapped = stdioShop({ wrapped: true })
  const config = configFor(rig.model, { mcpServers: { shop: wrapped.config } })
  const node = await spawnNode(await newDatabase(eitherDatabase), config)
  await until('the server runs', () => wrapped.alive().length === 1)
  await node.end('SIGKILL')
  await until('the server has ended', () => wrapped.alive().length === 0)
  expect(wrapped.started()).toHaveLength(1)
})
