import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type TestContext, test } from 'vitest'
import { stdioShop } from '../mcp/peers.ts'
import { type ConfigParts, configFor } from '../rig/config.ts'
import { type DatabaseKind, newDatabase, scratchFolder } from '../rig/databases.ts'
import { startModelServer } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { spawnNode } from '../rig/processes.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { until } from '../rig/until.ts'
import { postTo } from '../rig/webhooks.ts'
import { configAlert, edit, reloadBy } from './edits.ts'

async function start(
  { onTestFinished }: TestContext,
  parts: ConfigParts = {},
  { cwd = scratchFolder(), kind = 'postgres' as DatabaseKind } = {},
) {
  const [model, database] = [await startModelServer(), await newDatabase(kind)]
  onTestFinished(model.close)
  const config = (more: ConfigParts = {}) => configFor(model, { ...parts, ...more })
  const node = await spawnNode(database, config(), { cwd, onFinished: onTestFinished })
  return { node, api: node.api, model, config }
}

test.concurrent('an edit changes agents, workspaces, limits, schedules and webhooks', async (context) => {
  const { expect } = context
  const { node, api, model, config } = await start(context, {}, { kind: 'embedded' })
  const viewer = await api.as('viewer')
  const secret = 'a-secret-of-the-webhook'
  const logs = await edit(
    node,
    config({
      agents: { helper: { instructions: 'You rhyme.' }, second: { workspace: 'other' } },
      limits: { requestsPerMinute: 1 },
      schedules: { nightly: { cron: '0 3 * * *', timezone: 'UTC', prompt: 'Tidy up.' } },
      webhooks: { orders: { verify: 'bearer', secret } },
    }),
  )
  expect(logs.at(-1).changed.sort()).toEqual(['agents', 'limits', 'schedules', 'webhooks'])
  await api.ask('who are you')
  expect(model.callsWith('who are you')[0].body.messages[0].content).toContain('You rhyme.')
  expect((await api.ask('hello', { agent: 'second' })).reply).toBe('re: hello')
  expect((await api.ok('GET', '/schedules')).items).toMatchObject([{ name: 'nightly', status: 'active' }])
  const post = () => postTo(`${node.url}/webhooks/orders`, {}, { authorization: `Bearer ${secret}` })
  expect((await post()).status).toBe(202)
  await viewer.ok('GET', '/alerts')
  expect((await viewer.request('GET', '/alerts')).status).toBe(429)

  await edit(node, config())
  expect((await post()).status).toBe(404)
  expect((await api.ok('GET', '/schedules')).items.filter(({ status }) => status === 'active')).toEqual([])
})

test.concurrent('a bad edit is reported, changes nothing, and leaves nothing running', async (context) => {
  const { expect } = context
  const { node, api, model, config } = await start(context)
  const shop = stdioShop()
  const edited = { agents: { helper: { instructions: 'You rhyme.' } }, mcpServers: { shop: shop.config } }
  const edits = [
    ['agents: [', /turnkeep\.yaml:1/],
    [config({ agents: { helper: { maxStep: 1 } } }), /Did you mean "maxSteps"/],
    [config({ ...edited, tools: { lost: { type: 'module', path: 'lost.ts' } } }), /tools\.lost: Cannot read/],
    [config({ ...edited, surfaces: { gone: { type: 'module', path: 'gone.ts' } } }), /surfaces\.gone/],
  ] as const
  for (const [content, reason] of edits) {
    const verdict = (await edit(node, content)).find(({ level }) => level === 50)
    expect(verdict.reason).toMatch(reason)
    expect((await configAlert(api, 'edit')).detail).toMatch(reason)
  }
  await reloadBy(node, () => rmSync(join(node.cwd, 'turnkeep.yaml')))
  expect((await api.ask('still there')).reply).toBe('re: still there')
  expect(model.callsWith('still there')[0].body.messages[0].content).toContain('You help.')
  await until('the refused config’s server has stopped', () => shop.alive().length === 0)

  await edit(node, config())
  expect(await configAlert(api, 'edit')).toBeUndefined()
})

test.concurrent('a running turn finishes with a server that an edit took away', async (context) => {
  const { expect } = context
  const shop = stdioShop({ wrapped: true })
  const parts = { agents: { helper: { tools: { allow: 'shop_*' } } }, mcpServers: { shop: shop.config } }
  const { node, api, model, config } = await start(context, parts)
  const held = model.hold('refund me')
  const receipt = await api.send('refund me')
  const first = await held.next()

  await edit(node, config({ mcpServers: {} }))
  first.callTools(['shop_refund'])
  const second = await held.next()
  second.reply(second.results[0])
  expect(await api.settled(receipt)).toMatchObject({ status: 'completed', reply: 'refunded' })
  expect((await api.events(receipt)).map(({ type }) => type)).not.toContain('turn.requeued')
  await until('the server has stopped', () => shop.alive().length === 0)
  expect(shop.started()).toHaveLength(1)
})

test.concurrent('twenty turns on a wrapped server, reloads, a stop: few processes, then none', async (context) => {
  const { expect } = context
  const shop = stdioShop({ wrapped: true })
  const parts = { agents: { helper: { tools: { allow: 'shop_*' } } }, mcpServers: { shop: shop.config } }
  const { node, api, model, config } = await start(context, parts)
  async function pidsOfTurns() {
    const turns = Array.from({ length: 20 }, () => api.ask(plan(model, [['shop_pid']])))
    return [...new Set((await Promise.all(turns)).map(({ reply }) => Number(reply)))]
  }
  const [first] = await pidsOfTurns()
  await reloadBy(node, () => node.child.kill('SIGHUP'))
  await edit(node, config({ limits: { queuedMessages: 7 } }))
  expect([await pidsOfTurns(), shop.started()]).toEqual([[first], [first]])

  const changed = (round: number) => ({ ...shop.config, env: { ...shop.config.env, ROUND: `${round}` } })
  await edit(node, config({ mcpServers: { shop: changed(1) } }))
  expect(await pidsOfTurns()).toEqual([shop.started()[1]])
  await until('the first has stopped', () => !shop.alive().includes(first))
  expect(shop.alive()).toHaveLength(1)

  // This stop comes while a replaced server is still being ended.
  await edit(node, config({ mcpServers: { shop: changed(2) } }))
  expect(await node.end('SIGTERM')).toBe(0)
  expect(shop.started().length).toBeLessThanOrEqual(3)
  expect(shop.alive()).toEqual([])
})

test.concurrent('a key in .env is replaced and stays secret, and what needs a restart is named', async (context) => {
  const { expect } = context
  const cwd = scratchFolder()
  const tool = `import { defineTool, z } from 'turnkeep'
    export default defineTool({ description: 'Does.', input: z.object({}), run: () => 'done' })`
  writeFileSync(join(cwd, '.env'), 'MODEL_KEY=the-first-key\n')
  writeFileSync(join(cwd, 'tool.ts'), tool)
  const parts = { provider: { apiKey: '${MODEL_KEY}' }, tools: { does: { type: 'module', path: 'tool.ts' } } }
  const { node, api, model, config } = await start(context, parts, { cwd })
  const restartsIn = (logs) => logs.flatMap(({ msg, keys }) => (/need a restart/.test(msg) ? keys : []))

  expect(restartsIn(await edit(node, 'MODEL_KEY=the-second-key\n', '.env'))).toEqual([])
  model.script('which key', (call) => call.refuse(400, { message: `No: ${call.headers.authorization}` }))
  await api.ask('which key')
  expect(model.callsWith('which key')[0].headers.authorization).toBe('Bearer the-second-key')
  expect(node.output.stdout).not.toContain('the-second-key')

  await edit(node, 'MODEL_KEY=the-second-key\nTURNKEEP_PORT=1\n', '.env')
  writeFileSync(join(cwd, 'tool.ts'), `${tool} // edited`)
  const logs = await edit(node, config({ embeddings: { model: 'local/embedder' } }))
  expect(restartsIn(logs)).toEqual(['TURNKEEP_PORT', 'tool.ts', 'embeddings'])
})

test.concurrent('a surface is added, and moved while a post to it is under way', async (context) => {
  const { expect, onTestFinished } = context
  const [one, two] = [await startTestSurface(), await startTestSurface()]
  onTestFinished(() => Promise.all([one.close(), two.close()]).then(() => {}))
  const { node, api, config } = await start(context)
  await edit(node, config({ surfaces: { chat: one.config() } }))
  const deliver = { surface: 'chat', address: 'room' }
  const { id } = await api.ok('POST', '/schedules', {
    agent: 'helper',
    prompt: 'News?',
    every: '1h',
    deliver,
  })
  const held = one.hold('room')
  await api.ok('POST', `/schedules/${id}/runs`)
  const underWay = await held.next()

  await edit(node, config({ surfaces: { chat: two.config() } }))
  underWay.accept()
  await api.ok('POST', `/schedules/${id}/runs`)
  await two.textsAt('room')
  expect([one.posts.length, two.posts.length]).toEqual([1, 1])
  expect(one.posts[0].key).not.toBe(two.posts[0].key)
})
