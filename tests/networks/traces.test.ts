import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { Config } from '@turnkeep/contracts'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { parseTraceparent } from '../../gateway/src/core/intake/caller-trace.ts'
import { modelAttributes } from '../../gateway/src/features/telemetry/model-attributes.ts'
import { spansIn } from '../operating/otlp.ts'
import type { Api } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

function newCaller() {
  const [traceId, spanId] = [16, 8].map((bytes) => randomBytes(bytes).toString('hex'))
  return { traceId, spanId, headers: { traceparent: `00-${traceId}-${spanId}-01` } }
}

test('a traceparent that the standard calls invalid counts as none', () => {
  const { traceId, spanId, headers } = newCaller()
  expect(parseTraceparent(`01-${traceId}-${spanId}-00-more`)).toEqual({ traceId, spanId })
  const invalid = [
    `${headers.traceparent}-more`,
    `ff-${traceId}-${spanId}-01`,
    `00-${'0'.repeat(32)}-${spanId}-01`,
    `00-${traceId}-${'0'.repeat(16)}-01`,
    `00-${'A'.repeat(32)}-${spanId}-01`,
    `00-${traceId}-${spanId}`,
  ]
  expect(invalid.filter(parseTraceparent)).toEqual([])
})

test.each([
  [{ type: 'anthropic', apiKey: 'k' }, 'claude-x', 'chat anthropic'],
  [{ type: 'google', apiKey: 'k' }, 'gemini-x', 'generate_content gcp.gemini'],
  [{ type: 'azure', baseUrl: 'https://a.openai.azure.com', apiKey: 'k' }, 'gpt-x', 'chat azure.ai.openai'],
  [{ type: 'vertex', project: 'a-project' }, 'claude-x', 'chat gcp.vertex_ai'],
  [{ type: 'bedrock', region: 'eu-west-1' }, 'nova', 'chat aws.bedrock'],
  [{ type: 'openai-compatible', baseUrl: 'https://api.mistral.ai/v1' }, 'a/b', 'chat mistral_ai'],
])('%j has the conventions’ names', (provider, model, names) => {
  const config = Config.parse({ providers: { p: provider }, agents: { a: { model: `p/${model}` } } })
  const attributes = modelAttributes(config, `p/${model}`)
  expect(`${attributes['gen_ai.operation.name']} ${attributes['gen_ai.provider.name']}`).toBe(names)
  expect(attributes['gen_ai.request.model']).toBe(model)
})

const [model, tools] = [await startModelServer(), await startToolServer()]
afterAll(() => Promise.all([model.close(), tools.close()]))

describe.skipIf(!hasPostgres)('with a gateway and a runtime', () => {
  const SECRET = 'the-secret-of-the-webhook'
  const spans: ReturnType<typeof spansIn> = []
  let api: Api
  beforeAll(async () => {
    const collector = createServer(async (request, response) => {
      spans.push(...spansIn(await buffer(request)))
      response.end()
    }).listen(0, '127.0.0.1')
    await once(collector, 'listening')
    const config = configFor(model, {
      agents: { helper: { tools: { allow: ['lookup', 'delegate'] } } },
      tools: { lookup: tools.tool('lookup') },
      webhooks: { alerts: { agent: 'helper', verify: 'bearer', secret: SECRET, prompt: 'An alert' } },
      outgoingWebhooks: { app: { url: `${tools.url}/hook`, secret: SECRET } },
      tracing: { url: `http://127.0.0.1:${collector.address().port}` },
    })
    const database = await newDatabase('postgres')
    const nodes = [
      await startInProcess(database, config, 'gateway'),
      await startInProcess(database, config, 'runtime'),
    ]
    api = nodes[0].api
    return async () => {
      await Promise.all(nodes.map((node) => node.stop()))
      collector.close().closeAllConnections()
    }
  })
  const spanOf = ({ traceId }: { traceId: string }, name: string, parentId?: string) =>
    until(`the trace has ${name}`, () =>
      spans.find(
        (span) =>
          span.traceId === traceId &&
          span.name.startsWith(name) &&
          span.parentId === (parentId ?? span.parentId),
      ),
    )
  const send = async (body: object, headers: object) =>
    (await api.request('POST', '/messages', body, headers)).body

  test('a turn, its calls, its child and its delivery join the caller’s trace, as the conventions ask', async () => {
    const caller = newCaller()
    tools.script('7', (request) => request.answer('no', 400))
    const text = plan(model, [['lookup', { order: '7' }]], [['delegate', { task: 'look' }]])
    const { conversationId } = await send({ text, thread: 'first' }, caller.headers)
    const turn = await spanOf(caller, 'invoke_agent helper', caller.spanId)
    const ofModel = { 'gen_ai.provider.name': 'local', 'gen_ai.request.model': 'test-model' }
    expect(turn).toMatchObject({
      kind: 'INTERNAL',
      resource: { 'turnkeep.role': 'runtime' },
      attributes: {
        ...ofModel,
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.conversation.id': conversationId,
      },
    })
    for (const name of ['intake', 'invoke_agent helper', 'deliver']) await spanOf(caller, name, turn.spanId)
    const call = await spanOf(caller, 'chat test-model')
    expect(call).toMatchObject({
      kind: 'CLIENT',
      attributes: {
        ...ofModel,
        'gen_ai.operation.name': 'chat',
        'gen_ai.usage.input_tokens': 11,
        'gen_ai.usage.output_tokens': 7,
        'server.port': Number(new URL(model.baseUrl).port),
      },
    })
    expect(call.attributes).not.toHaveProperty(['error.type'])
    expect((await spanOf(caller, 'execute_tool lookup')).attributes).toHaveProperty(['error.type'])
  })

  test('a failure has its error.type', async () => {
    const caller = newCaller()
    model.script('fail', (call) => call.refuse(401))
    await send({ text: 'fail', thread: 'failing' }, caller.headers)
    for (const name of ['chat', 'invoke_agent'])
      expect((await spanOf(caller, name)).attributes['error.type']).toBe('model_unauthorized')
  })

  test.each([
    ['/v1/chat/completions', { model: 'helper', messages: [{ role: 'user', content: 'hello' }] }],
    ['/webhooks/alerts', {}],
  ])('%s joins it too', async (path, body) => {
    const caller = newCaller()
    const authorization = `Bearer ${path.includes('webhooks') ? SECRET : api.token}`
    const headers = { ...caller.headers, authorization, 'content-type': 'application/json' }
    const response = await fetch(api.url + path, { method: 'POST', headers, body: JSON.stringify(body) })
    expect(response.ok, await response.text()).toBe(true)
    expect((await spanOf(caller, 'invoke_agent')).parentId).toBe(caller.spanId)
  })

  test('a message that joins another’s turn is linked to it', async () => {
    const [first, second, held] = [newCaller(), newCaller(), model.hold('wait')]
    await send({ text: 'wait', thread: 'busy' }, {})
    const call = await held.next()
    await send({ text: 'one', thread: 'busy' }, first.headers)
    await send({ text: 'two', thread: 'busy' }, second.headers)
    call.reply()
    await spanOf(first, 'invoke_agent', first.spanId)
    expect((await spanOf(second, 'intake', second.spanId)).linkedTraceIds).toEqual([first.traceId])
  })
})
