import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { type TestContext, test } from 'vitest'
import { run } from '../cli/run.ts'
import { httpShop, stdioShop } from '../mcp/peers.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase, scratchFolder } from '../rig/databases.ts'
import { startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { until } from '../rig/until.ts'

async function doctor(
  { onTestFinished: onFinished }: TestContext,
  cwd: string,
  args: string[] = [],
  env = {},
) {
  const { code, stdout, stderr } = await run(['doctor', '--json', ...args], { cwd, env, onFinished })
  const findings = stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
  const lacksFix = findings.filter(({ status, fix }) => (status === 'fail' || status === 'warn') && !fix)
  if (stderr || lacksFix.length > 0) throw new Error(stderr + JSON.stringify(lacksFix))
  return {
    code,
    stdout,
    of: Object.fromEntries(findings.map((each) => [`${each.check} ${each.subject}`, each])),
  }
}

function folderWith(config: object) {
  const cwd = scratchFolder()
  writeFileSync(join(cwd, 'turnkeep.yaml'), JSON.stringify(config))
  return cwd
}

test.concurrent('capabilities follow what works, while the config stays the same', async (context) => {
  const { expect } = context
  const [main, spare, shop] = [await startModelServer(), await startModelServer(), await httpShop()]
  context.onTestFinished(spare.close)
  const provider = ({ baseUrl }) => ({ type: 'openai-compatible', baseUrl })
  const { spawn } = await startCluster(context, 'postgres', {
    providers: { local: provider(main), spare: provider(spare) },
    agents: {
      helper: { fallbacks: 'spare/test-model', tools: { allow: ['shop_refund', 'memory_write'] } },
      remote: { executor: 'laptop', tools: { allow: 'shell' } },
    },
    mcpServers: { shop: shop.config },
  })
  const { api } = await spawn('gateway')
  const user = await api.as('user', { user: 'ann' })
  const now = () => api.ok('GET', '/capabilities')
  const when = (what: string, holds: (agent) => boolean) =>
    until(what, () => now().then((seen) => holds(seen.agents[0]) && seen), 20_000)
  expect(await now()).toMatchObject({
    turns: { status: 'down' },
    agents: [{ status: 'down', tools: [] }, { status: 'down' }],
  })

  await spawn('runtime')
  const own = ['artifact_read', 'history_search', 'memory_write']
  expect(await when('all works', ({ tools }) => tools.includes('shop_refund'))).toMatchObject({
    turns: { status: 'ok' },
    agents: [
      { status: 'ok', model: 'local/test-model', tools: [...own, 'shop_refund'] },
      { status: 'degraded', detail: 'It has to do without shell.' },
    ],
    mcpServers: [{ name: 'shop', status: 'ok' }],
    sandbox: null,
  })
  expect([main.calls, spare.calls]).toEqual([[], []])

  await shop.stop()
  expect(await when('the shop is missed', ({ status }) => status === 'degraded')).toMatchObject({
    agents: [{ tools: own }, {}],
  })
  await main.close()
  expect(await when('the fallback stands in', ({ model }) => model === 'spare/test-model')).toMatchObject({
    agents: [{ status: 'degraded' }, { status: 'down', model: null }],
    models: [{ status: 'down', detail: expect.stringContaining('cannot be reached') }, { status: 'ok' }],
  })

  // It still lists its models, so only a real call can tell.
  spare.otherwise((call) => call.refuse(401))
  await api.ask('hello')
  await when('no model is left', ({ status }) => status === 'down')
  const seen = await user.ok('GET', '/capabilities')
  expect(seen.agents).toMatchObject([{ name: 'helper', status: 'down' }])
  expect(JSON.stringify(seen)).not.toMatch(/127\.0|shop|test-model/)
})

test.concurrent('with no server, the doctor tries each part itself and gives each fix', async (context) => {
  const { expect } = context
  const vendor = createServer(({ url, headers }, response) => {
    const key = headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization?.slice(7)
    const lists = {
      '/v1/models': { data: [{ id: 'known' }] },
      '/v1beta/models': { models: [{ name: 'models/known' }] },
    }
    const list = lists[url.split('?')[0]]
    response.writeHead(!list ? 404 : key === 'the-right-key' ? 200 : 401).end(JSON.stringify(list))
  }).listen(0, '127.0.0.1')
  await once(vendor, 'listening')
  context.onTestFinished(() => void vendor.close().closeAllConnections())
  const baseUrl = `http://127.0.0.1:${(vendor.address() as AddressInfo).port}`
  const right = { baseUrl, apiKey: 'the-right-key' }
  const shop = stdioShop()
  const fallbacks = [
    'anthropic/known',
    'google/known',
    'openai/knwon',
    'wrong/known',
    'short/known',
    'gone/known',
  ]
  const cwd = folderWith({
    providers: {
      ...Object.fromEntries(['openai', 'anthropic', 'google'].map((type) => [type, { type, ...right }])),
      wrong: { type: 'openai', baseUrl, apiKey: 'the-wrong-key' },
      short: { type: 'openai-compatible', ...right },
      gone: { type: 'openai-compatible', baseUrl: `http://127.0.0.1:${await freePort()}/v1` },
    },
    agents: { helper: { model: 'openai/known', fallbacks, tools: { allow: 'shell' } } },
    mcpServers: { shop: shop.config, lost: { command: 'no-such-program' } },
    builtin: { shell: { sandbox: false } },
  })
  const { url } = await newDatabase('postgres')
  const { code, stdout, of } = await doctor(context, cwd, ['--database-url', url])
  expect(code).toBe(1)
  expect(Object.entries(of).map(([what, { status }]) => `${status} ${what}`)).toEqual([
    'ok config turnkeep.yaml',
    // The tests' PostgreSQL has fsync off.
    `warn database ${url.split('@')[1]}`,
    'skip server gateway',
    'ok provider openai/known',
    'ok provider anthropic/known',
    'ok provider google/known',
    'warn provider openai/knwon',
    'fail provider wrong/known',
    'warn provider short/known',
    'fail provider gone/known',
    // No rule grants its tools.
    'warn mcp shop',
    'fail mcp lost',
    'warn sandbox shell',
  ])
  expect(of['provider openai/knwon'].fix).toContain('Did you mean "known"?')
  expect(of['provider wrong/known'].fix).toContain('providers.wrong.apiKey')
  expect(stdout).not.toMatch(/the-(right|wrong)-key/)
  expect([shop.started().length, shop.alive()]).toEqual([1, []])
})

test.concurrent('the doctor names a bad config, a missing database and a sandbox that cannot run', async (context) => {
  const { expect } = context
  const { url } = await newDatabase('postgres')
  const bad = await doctor(context, folderWith({ agent: {} }), ['--database-url', `${url}_not`])
  expect(bad.of['config file']).toMatchObject({ status: 'fail', detail: expect.stringContaining('"agents"') })
  expect(bad.of['database PostgreSQL']).toMatchObject({
    status: 'fail',
    detail: expect.stringContaining('create it'),
  })

  const agents = { a: { model: 'demo/scripted', tools: { allow: 'shell' } } }
  const shell = { bwrap: '/bin/false' }
  const cwd = folderWith({ providers: { demo: { type: 'demo' } }, agents, builtin: { shell } })
  expect((await doctor(context, cwd)).of['sandbox shell'].status).toBe('fail')
  expect((await doctor(context, scratchFolder())).code).toBe(0)
})

test.concurrent('with a server, the doctor and status ask its nodes, and drift is named', async (context) => {
  const { expect, onTestFinished: onFinished } = context
  const [{ database, model }, surface] = [await startCluster(context), await startTestSurface()]
  onFinished(surface.close)
  const config = configFor(model, { surfaces: { chat: surface.config() } })
  const gateway = await spawnNode(database, config, { role: 'gateway', onFinished })
  const env = { TURNKEEP_TOKEN: SERVER_TOKEN }
  const alone = await doctor(context, gateway.cwd, [], env)
  expect([alone.code, alone.of[`server ${gateway.url}`].fix]).toEqual([
    1,
    expect.stringContaining('--role runtime'),
  ])

  await spawnNode(database, { ...config, limits: { queuedMessages: 9 } }, { role: 'runtime', onFinished })
  await gateway.api.ask('hello')
  const { of } = await doctor(context, gateway.cwd, [], env)
  expect(of).toMatchObject({
    [`server ${gateway.url}`]: { status: 'ok' },
    'provider local/test-model': { status: 'ok' },
    'connector chat': { status: 'skip' },
    'agent helper': { status: 'ok' },
    'nodes configs': { status: 'fail' },
  })
  expect(of['nodes configs'].detail).toMatch(
    /differ in: limits\.\nAs turnkeep\.yaml: gateway .*\nOne config: runtime /,
  )

  const { stdout } = await run(['status'], { cwd: gateway.cwd, env, onFinished })
  expect(stdout).toMatch(/Last 24 h +1 completed/)
  expect(stdout).toMatch(/runtime +\S+ +ok +\S+ +0\/256/)
  expect(stdout).toMatch(/model +local\/test-model +ok/)
})
