import { randomUUID } from 'node:crypto'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { stdioShop } from '../mcp/peers.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newPostgres, onBothDatabases } from '../rig/databases.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { runSql } from '../rig/postgres.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const service = await startToolServer()
afterAll(service.close)

onBothDatabases('the overview', (kind) => {
  const rig = useNode(kind, {
    agents: {
      helper: { tools: { ask: ['refund'] }, budget: { tokensPerDay: 900_000 } },
      other: {},
      foreign: { workspace: 'away' },
    },
    workspaces: { default: { budget: { tokensPerDay: 5_000_000 } } },
    tools: { refund: service.tool('refund') },
  })

  test('counts turns by outcome, for what the token reaches', async () => {
    rig.model.script('break', (call) => call.refuse(400))
    const [done, failed] = [await rig.api.ask('hello'), await rig.api.ask('break')]
    const asking = await rig.api.send(plan(rig.model, [['refund', { order: randomUUID() }]]))
    const approval = await approvalOf(rig.api, asking)
    await rig.api.ask('hello', { agent: 'other' })
    await rig.api.ask('hello', { agent: 'foreign' })
    expect((await rig.api.ok('GET', '/stats')).open).toEqual({ queued: 0, running: 0, waiting: 1 })
    await decide(rig.api, approval, 'approve', { always: true })
    await ended(rig.api, asking)

    const stats = await rig.api.ok('GET', '/stats?agent=helper')
    const ms = Date.parse(done.endedAt) - Date.parse(done.createdAt)
    expect(stats.total).toMatchObject({ completed: 2, failed: 1, cancelled: 0, p95Ms: expect.closeTo(ms) })
    expect(stats.failures).toEqual([{ code: failed.error.code, count: 1 }])
    const completed = async (fields: object) =>
      (await (await rig.api.as('viewer', fields)).ok('GET', '/stats')).total.completed
    expect([await completed({}), await completed({ agents: ['other'] })]).toEqual([3, 1])
  })

  test('lists grants by agent', async () => {
    expect((await rig.api.ok('GET', '/grants?agent=helper')).items).toHaveLength(1)
    expect((await rig.api.ok('GET', '/grants?agent=other')).items).toEqual([])
  })

  test('sets today’s spend against the caps', async () => {
    const usage = (await rig.api.ok('GET', '/usage?workspace=default')).items
    const [helper, other] = usage.map(({ inputTokens, outputTokens }) => inputTokens + outputTokens)
    expect((await rig.api.ok('GET', '/budgets?workspace=default')).items).toMatchObject([
      { agent: null, tokens: helper + other, tokensPerDay: 5_000_000 },
      { agent: 'helper', tokens: helper, tokensPerDay: 900_000 },
      { agent: 'other', tokens: other, tokensPerDay: null },
    ])
    const narrow = await rig.api.as('viewer', { agents: ['other'] })
    expect((await narrow.ok('GET', '/budgets')).items).toMatchObject([{ agent: 'other' }])
  })
})

describe.skipIf(!hasPostgres)('a gateway beside a runtime, on PostgreSQL', () => {
  async function setUp(parts: object) {
    const [model, database] = [await startModelServer(), await newPostgres()]
    onTestFinished(model.close)
    async function start(role: 'gateway' | 'runtime') {
      const node = await startInProcess(database, configFor(model, { ...parts }), role)
      onTestFinished(node.stop)
      return node.api
    }
    return { model, database, start }
  }

  test('shows the runtime’s tools under the agent’s policy, and its MCP servers', async () => {
    const large = { input: { amount: { gt: 100 } } }
    const tools = {
      allow: [
        'refund',
        'shop_go*',
        { tool: 'ship', when: { sender: 'admin' } },
        { tool: 'wipe', when: large },
      ],
      ask: [{ tool: 'refund', when: large }, 'memory_write'],
      deny: ['wipe'],
    }
    const { start } = await setUp({
      agents: { helper: { tools } },
      tools: Object.fromEntries(
        ['refund', 'ship', 'wipe', 'unnamed'].map((name) => [name, service.tool(name)]),
      ),
      mcpServers: { shop: stdioShop().config, down: { url: `http://127.0.0.1:${await freePort()}/mcp` } },
    })
    const api = await start('gateway')
    expect((await api.ok('GET', '/agents/helper')).tools).toBeNull()
    await start('runtime')
    const effective = await until(
      'it has reported',
      async () => (await api.ok('GET', '/agents/helper')).tools,
    )
    expect(
      effective.map(({ name, verdict, rule, exceptions }) => [name, verdict, rule, ...exceptions]),
    ).toEqual([
      ['artifact_read', 'allow', null],
      ['history_search', 'allow', null],
      ['memory_write', 'ask', 'ask[1]'],
      ['refund', 'allow', 'allow[0]', 'ask[0]'],
      ['ship', 'deny', null, 'allow[2]'],
      ['shop_gossip', 'allow', 'allow[1]'],
      ['wipe', 'deny', 'deny[0]'],
    ])

    await expect
      .poll(async () => (await api.ok('GET', '/mcp-servers')).items, { timeout: 30_000 })
      .toMatchObject([
        { name: 'down', status: 'down', detail: expect.stringContaining('ECONNREFUSED') },
        { name: 'shop', status: 'ok', detail: null },
      ])
    expect((await (await api.as('viewer')).ok('GET', '/mcp-servers')).items).toMatchObject([{ name: 'shop' }])
  })

  test('shows each node with its turns, and puts a turn in its day by the reader’s zone', async () => {
    const { model, database, start } = await setUp({ runtime: { slots: 7 } })
    const api = await start('gateway')
    await start('runtime')
    const held = model.hold('slow')
    const turn = await api.send('slow')
    const call = await held.next()
    await expect
      .poll(async () => (await api.ok('GET', '/nodes')).items, { timeout: 30_000 })
      .toMatchObject([
        { role: 'gateway', status: 'ok', version: '0.0.0', running: 0, slots: null },
        { role: 'runtime', status: 'ok', version: '0.0.0', running: 1, slots: 7 },
      ])
    call.reply()
    await ended(api, turn)

    const day = new Date(Date.now() - 3 * 86_400_000).toISOString().slice(0, 10)
    await runSql(database.url, 'update turnkeep.turns set ended_at = $1', [`${day}T17:00:00Z`])
    async function dayAt(utcOffset: number) {
      const { buckets } = await api.ok('GET', `/stats?range=30d&utcOffset=${utcOffset}`)
      expect(buckets).toHaveLength(30)
      return buckets.find(({ completed }) => completed === 1).at
    }
    expect([await dayAt(-300), await dayAt(480)]).toEqual([`${day}T05:00:00.000Z`, `${day}T16:00:00.000Z`])
    expect((await api.ok('GET', '/stats')).total.completed).toBe(0)
  })
})
