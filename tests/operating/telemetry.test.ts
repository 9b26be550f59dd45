import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { type TestContext, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { spawnNode } from '../rig/processes.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { spansIn } from './otlp.ts'

const token = 'a-token-for-prometheus'
const scrape = (url: string, bearer = token) =>
  fetch(`${url}/metrics`, { headers: bearer ? { authorization: `Bearer ${bearer}` } : {} })

/** Each series by its text, without `turnkeep_` and the label of the default workspace. */
async function metricsOf({ url }: { url: string }) {
  const lines = (await (await scrape(url)).text()).match(/^turnkeep_.*/gm)
  const short = lines.map((line) => line.replace(/^turnkeep_|workspace="default",?/g, '').replace('{}', ''))
  return Object.fromEntries(
    short.map((line) => line.split(' ')).map(([name, value]) => [name, Number(value)]),
  )
}

async function startWorld(context: TestContext, parts: object) {
  const [tools, surface] = [await startToolServer(), await startTestSurface()]
  context.onTestFinished(() => Promise.all([tools.close(), surface.close()]).then(() => {}))
  const cluster = await startCluster(context, 'postgres', {
    agents: { helper: { tools: { allow: ['lookup', 'delegate'], ask: 'refund' } } },
    tools: { lookup: tools.tool('lookup'), refund: tools.tool('refund') },
    surfaces: { chat: surface.config() },
    ...parts,
  })
  async function runDelivered(api, prompt: string) {
    const deliver = { surface: 'chat', address: 'room' }
    const { id } = await api.ok('POST', '/schedules', { agent: 'helper', prompt, every: '1h', deliver })
    return api.ok('POST', `/schedules/${id}/runs`)
  }
  return { ...cluster, surface, runDelivered }
}

test.concurrent('each role gives its metrics, and only to the two tokens', async (context) => {
  const { expect } = context
  const { spawn, model, surface, runDelivered } = await startWorld(context, { metrics: { token } })
  const gateway = await spawn('gateway')
  const { api } = gateway
  const waiting = await api.send(
    plan(model, [
      ['lookup', { order: 'a' }],
      ['refund', { order: 'a' }],
    ]),
  )
  const queued = await metricsOf(gateway)
  expect(queued).toMatchObject({ queue_turns: 1, 'open_turns{status="queued"}': 1, approvals_pending: 0 })
  expect(queued.queue_age_seconds).toBeGreaterThan(0)

  const runtime = await spawn('runtime')
  await api.settled(waiting)
  const held = surface.hold('room')
  await runDelivered(api, 'News?')
  const post = await held.next()
  const turnsEnded = 'turn_duration_seconds_count{agent="helper",status="completed"}'
  await until('the turn is counted', async () => (await metricsOf(runtime))[turnsEnded])
  expect(await metricsOf(runtime)).toMatchObject({
    [turnsEnded]: 1,
    queue_turns: 0,
    queue_age_seconds: 0,
    approvals_pending: 1,
    'outbox_deliveries{status="pending"}': 1,
    'model_call_duration_seconds_count{model="local/test-model",outcome="ok"}': 2,
    'model_tokens_total{agent="helper",model="local/test-model",kind="input"}': 22,
    'model_tokens_total{agent="helper",model="local/test-model",kind="output"}': 14,
    'tool_call_duration_seconds_count{tool="lookup",outcome="ok"}': 1,
  })
  post.accept()
  await api.ok('POST', `/turns/${waiting.turnId}/cancel`)
  const delivered = 'delivery_duration_seconds_count{surface="chat",outcome="ok"}'
  await until('the delivery is counted', async () => (await metricsOf(gateway))[delivered])
  expect(await metricsOf(gateway)).toMatchObject({
    'messages_total{agent="helper"}': 2,
    'turn_duration_seconds_count{agent="helper",status="cancelled"}': 1,
    'outbox_deliveries{status="pending"}': 0,
    approvals_pending: 0,
  })

  const admin = await api.as('admin')
  for (const { url } of [gateway, runtime]) {
    const answers = await Promise.all(
      ['', 'wrong', admin.token, SERVER_TOKEN].map((each) => scrape(url, each)),
    )
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 200])
  }
  expect((await api.request('GET', '/alerts', undefined, { authorization: `Bearer ${token}` })).status).toBe(
    401,
  )
})

test.concurrent('metrics are served while the database is away, without its levels', async (context) => {
  const cluster = await startCluster(context, 'postgres', { metrics: { token } })
  const proxy = await cluster.proxy()
  const node = await cluster.join('all', { url: proxy.url })
  context.expect(await metricsOf(node)).toMatchObject({ database_up: 1, queue_turns: 0 })
  await proxy.close()
  const away = await metricsOf(node)
  context.expect([away.database_up, away.queue_turns]).toEqual([0, undefined])
})

test.concurrent('one trace follows a turn through gateway, runtime, child and delivery', async (context) => {
  const { expect } = context
  const spans = []
  const bodies: Buffer[] = []
  const collector = createServer(async (request, response) => {
    const isRight = request.url === '/v1/traces' && request.headers['x-key'] === 'the-collectors-key'
    const body = await buffer(request)
    bodies.push(body)
    if (isRight) spans.push(...spansIn(body))
    response.end()
  }).listen(0, '127.0.0.1')
  await once(collector, 'listening')
  context.onTestFinished(() => void collector.close().closeAllConnections())
  const url = `http://127.0.0.1:${(collector.address() as AddressInfo).port}`
  const world = await startWorld(context, { tracing: { url, headers: { 'x-key': 'the-collectors-key' } } })
  const [gateway, runtime] = await Promise.all([world.spawn('gateway'), world.spawn('runtime')])

  const steps = plan(world.model, [
    ['lookup', { order: 'private-order' }],
    ['delegate', { task: 'private-task' }],
  ])
  const { turnId } = await world.runDelivered(gateway.api, steps)
  await world.surface.textsAt('room')
  await until('the delivery is traced', () => spans.some(({ name }) => name === 'deliver chat'))
  await runtime.end('SIGTERM')

  expect(new Set(spans.map(({ traceId }) => traceId))).toEqual(new Set([turnId.replaceAll('-', '')]))
  const pathOf = ({ name, parentId }) =>
    parentId ? `${pathOf(spans.find(({ spanId }) => spanId === parentId))} > ${name}` : name
  const [turn, child] = ['invoke_agent helper', 'invoke_agent helper > invoke_agent helper']
  expect(spans.map((span) => `${pathOf(span)} @${span.resource['turnkeep.role']}`).sort()).toEqual(
    [
      `${turn} @runtime`,
      `${turn} > intake @gateway`,
      `${turn} > attempt @runtime`,
      `${turn} > attempt > chat test-model @runtime`,
      `${turn} > attempt > execute_tool lookup @runtime`,
      `${child} @runtime`,
      `${child} > intake @runtime`,
      `${child} > attempt @runtime`,
      `${child} > attempt > chat test-model @runtime`,
      `${turn} > attempt @runtime`,
      `${turn} > attempt > chat test-model @runtime`,
      `${turn} > deliver chat @gateway`,
    ].sort(),
  )
  expect(Buffer.concat(bodies).toString()).not.toContain('private-')
})

test.concurrent('the SDK loads only when configured, and an absent collector stops nothing', async (context) => {
  const { expect, onTestFinished: onFinished } = context
  const { model } = await startCluster(context)
  const report = `process.on('exit', () => console.error(Object.keys(createRequire('/').cache).join()))`
  const hook = encodeURIComponent(`import { createRequire } from 'node:module'; ${report}`)
  async function run(parts: object) {
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${hook}` }
    const node = await spawnNode(await newDatabase('postgres'), configFor(model, parts), { env, onFinished })
    expect((await node.api.ask('hello')).reply).toBe('re: hello')
    expect(await node.end('SIGTERM')).toBe(0)
    return node.output
  }
  const [plain, traced] = await Promise.all([
    run({}),
    run({ tracing: { url: `http://127.0.0.1:${await freePort()}` } }),
  ])
  expect(plain.stderr).toContain('node_modules/pino/')
  expect(plain.stderr).not.toContain('@opentelemetry/sdk-trace')
  expect(traced.stderr).toContain('@opentelemetry/sdk-trace')
  expect(traced.stdout).toContain('Traces are being dropped')
})
