/** What is particular to each cloud. The suites that all providers must pass run on the clouds too. */
import { check, ProviderConfig } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { loadEmbedder } from '../../runtime/src/models/embedder.ts'
import { probeProvider } from '../../runtime/src/models/providers/registry.ts'
import { frameOf } from '../rig/aws-wire.ts'
import { startCluster } from '../rig/cluster.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { PROFILE_ARN, strictBedrock } from '../rig/strict-bedrock.ts'
import { cloudTypes, objectionsTo, settingsOf, strict } from '../rig/strict-providers.ts'
import { MISSING_MODEL } from '../rig/strict-rules.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'
import { ask, hear, providerFor, requestFor, resultsFor, user } from './asking.ts'

let server: StrictServer
beforeAll(async () => {
  server = await startStrictServer()
})
afterEach(() => {
  server.fallback((call) => call.reply())
  expect(server.objections.splice(0)).toEqual([])
})
afterAll(() => server.close())

const lastCall = () => server.calls.at(-1)
const configOf = (type, settings = {}) =>
  ProviderConfig.parse(settingsOf(type, { baseUrl: server.baseUrl, ...settings }))
const askAt = (type, settings = {}, fields = {}, messages = [user('Hi')]) =>
  ask(type, { baseUrl: server.baseUrl, ...settings }, messages, fields)

describe('the config', () => {
  const azure = { type: 'azure', baseUrl: 'http://127.0.0.1:1' }
  const bedrock = { type: 'bedrock', region: 'eu-west-1' }

  test.each([
    [{ ...azure, tenantId: 't', clientId: 'c' }, 'clientSecret', 'required with tenantId'],
    [{ ...azure, apiKey: 'k', useIdentity: true }, 'apiKey', 'not both'],
    [{ ...azure, apiKey: '' }, 'apiKey', 'is empty'],
    [{ type: 'vertex' }, 'project', 'required'],
    [{ type: 'vertex', project: 'acme', credentials: '/keys/PRIVATE.json' }, 'credentials', 'not its path'],
    [{ type: 'vertex', project: 'acme', location: 'example.com/' }, 'location', 'us-east5'],
    [{ ...bedrock, accessKeyId: 'a' }, 'secretAccessKey', 'required with accessKeyId'],
    [{ ...bedrock, apiKey: 'k', profile: 'p' }, 'profile', 'not both'],
  ])('%j has a mistake in %s', (settings, key, words) => {
    const { mistakes } = check(ProviderConfig, settings)
    expect(mistakes).toEqual([{ path: [key], message: expect.stringContaining(words) }])
    expect(JSON.stringify(mistakes)).not.toContain('PRIVATE')
  })
})

describe.each(cloudTypes)('the health probe of %s', (type) => {
  const { model } = strict[type]
  const probed = async (settings = {}, name = model) =>
    (await probeProvider('cloud', configOf(type, settings), [name]))(name)

  test('finds a model with no call to it, and misses one that is not there', async () => {
    const before = server.calls.length
    expect(await probed()).toEqual({ status: 'ok', detail: null, fix: null })
    const models = { [MISSING_MODEL]: { baseModel: model } }
    expect(await probed({ models }, MISSING_MODEL)).toMatchObject({
      status: 'down',
      detail: expect.stringContaining('does not serve'),
    })
    expect(server.calls).toHaveLength(before)
  })

  test('tells wrong credentials from a server that is not there', async () => {
    const wrong = type === 'bedrock' ? { secretAccessKey: 'wrong' } : { apiKey: 'wrong' }
    expect(await probed(wrong)).toMatchObject({ status: 'down', detail: expect.stringContaining('refuses') })
    expect((await probed({ baseUrl: 'http://127.0.0.1:1' })).detail).toContain('ECONNREFUSED')
  })
})

test.each([
  ['azure', 'vectors'],
  ['vertex', 'gemini-embedding-001'],
  ['bedrock', 'amazon.titan-embed-text-v2:0'],
])('%s gives a unit vector for each text, in order, and passes its probe', async (type, model) => {
  const cloud = configOf(type, { models: { [model]: {} } })
  const embed = await Effect.runPromise(loadEmbedder({ cloud }, { model: `cloud/${model}` }))
  const vectors = [[0.6, 0.8].map(Math.fround), [1 / Math.SQRT2, 1 / Math.SQRT2].map(Math.fround)]
  expect(await Effect.runPromise(embed(['abc', 'abcd'], 20_000))).toEqual(vectors)
  expect((await probeProvider('cloud', cloud, [model]))(model).status).toBe('ok')
})

describe('an output schema', () => {
  const outputSchema = { type: 'object', properties: { willItRain: { type: 'boolean' } } }
  const hasSchema = ({ body }) => JSON.stringify(body).includes('willItRain')

  test.each(cloudTypes)('is given to %s', async (type) => {
    await askAt(type, {}, { outputSchema })
    expect(hasSchema(lastCall())).toBe(true)
  })

  test.each(['vertex-claude', 'bedrock'])(
    'is left out once %s has refused it, and for no other refusal',
    async (type) => {
      const provider = await providerFor(type, { baseUrl: server.baseUrl })
      const asking = () =>
        hear(provider.stream(requestFor(type, [user('Hi')], { outputSchema }), new AbortController().signal))
      const before = server.calls.length
      server.fallback((call) => call.refuse(400, 'Something else is wrong'))
      await expect(asking()).rejects.toMatchObject({ code: 'model_rejected' })
      server.fallback((call) =>
        hasSchema(call)
          ? call.refuse(400, 'output_config.format: Extra inputs are not permitted')
          : call.reply('{}'),
      )
      expect([(await asking()).message.text, (await asking()).message.text]).toEqual(['{}', '{}'])
      expect(server.calls.slice(before).map(hasSchema)).toEqual([true, false, true, false, false])
    },
  )
})

test.each(cloudTypes)('operators can read what %s said of a failure, and its request id', async (type) => {
  const header = type === 'bedrock' ? 'x-amzn-requestid' : 'x-request-id'
  server.fallback((call) => call.refuse(400, 'The reason in its own words', { [header]: 'id-7' }))
  const { quote } = await askAt(type).catch((error) => error)
  expect(quote([], [])).toMatch(/“The reason in its own words” \(.*request id id-7\)/)
})

describe('Azure', () => {
  test.each(['/', '/openai', '/openai/v1/', '/openai/deployments/a/chat/completions?api-version=2025-01-01'])(
    'takes an endpoint that ends in %s',
    async (ending) => {
      const baseUrl = server.baseUrl.replace('/v1', ending)
      expect((await askAt('azure', { baseUrl })).message.text).toBe('re: Hi')
    },
  )

  test.each([
    ['team-chat', 'gpt-6-sol', { include: ['reasoning.encrypted_content'] }],
    ['gpt-5-on-a-budget', 'gpt-4.1', { temperature: 0.5 }],
  ])('asks the deployment %s as its model %s must be asked', async (model, baseModel, expected) => {
    await askAt('azure', { models: { [model]: { baseModel } } }, { model, temperature: 0.5 })
    expect(lastCall().body).toMatchObject({ model, ...expected })
  })

  test('is reported when a deployment’s model is not known', async () => {
    const probe = await probeProvider('work', configOf('azure'), ['team-chat'])
    expect(probe('team-chat')).toMatchObject({
      status: 'unknown',
      fix: expect.stringContaining('providers.work.models.team-chat.baseModel'),
    })
  })
})

describe('Vertex AI', () => {
  test('serves Gemini with only a key, and says what Claude lacks', async () => {
    expect((await askAt('vertex', { project: undefined })).message.text).toBe('re: Hi')
    expect(lastCall().response.req.url).toMatch(/^\/v1\/publishers\/google\//)
    const claude = askAt('vertex', { project: undefined }, { model: 'claude-fable-5-1' })
    await expect(claude).rejects.toMatchObject({ diagnosis: expect.stringContaining('project') })
  })

  test('knows a version of Claude that is written with @', async () => {
    await askAt(
      'vertex-claude',
      { location: 'us-east5' },
      { model: 'claude-haiku-4-5@20251001', reasoning: 'low' },
    )
    expect(lastCall().body.thinking).toEqual({ type: 'enabled', budget_tokens: 2000 })
    expect(lastCall().response.req.url).toContain('/locations/us-east5/')
  })
})

describe('Bedrock', () => {
  const sends = (bytes: (call) => Buffer) =>
    server.fallback((call) => {
      call.send()
      call.response.end(bytes(call))
    })
  const streamOf = (events: object[]) => Buffer.concat(events.map(strictBedrock.stream.encode))
  const delta = (delta: object, contentBlockIndex = 0) => ({
    contentBlockDelta: { contentBlockIndex, delta },
  })
  const stop = (stopReason: string) => ({ messageStop: { stopReason } })

  test('signs a request for an ARN, and asks as its base model must be asked', async () => {
    const models = { [PROFILE_ARN]: { baseModel: strictBedrock.model } }
    const fields = { model: PROFILE_ARN, reasoning: 'low', cacheKey: 'k' }
    await askAt('bedrock', { models }, fields, [user('Olá 🌊')])
    expect(lastCall().body).toMatchObject({
      model: PROFILE_ARN,
      inferenceConfig: { maxTokens: 32_000 },
      outputConfig: { effort: 'low' },
      additionalModelRequestFields: { thinking: { type: 'adaptive' } },
      system: [{ text: 'You help.' }, { cachePoint: { type: 'default' } }],
      messages: [{ content: [{ text: 'Olá 🌊' }, { cachePoint: { type: 'default' } }] }],
    })
  })

  test('is read in whatever pieces its frames arrive', async () => {
    server.fallback(async (call) => {
      call.send()
      const bytes = streamOf(call.eventsOf({ text: 'Olá 🌊' }))
      for (let start = 0; start < bytes.length; start += 5) {
        await new Promise((written) => call.response.write(bytes.subarray(start, start + 5), written))
        await new Promise(setImmediate)
      }
      call.response.end()
    })
    expect(await askAt('bedrock')).toMatchObject({ message: { text: 'Olá 🌊' }, finish: 'stop' })
  })

  test.each([
    [
      'a damaged frame',
      () =>
        Buffer.from(
          streamOf([delta({ text: 'Yes' }), stop('end_turn')])
            .toString('latin1')
            .replace('Yes', 'No!'),
          'latin1',
        ),
      'model_unavailable',
    ],
    [
      'an error frame',
      () => frameOf({ ':message-type': 'error', ':error-code': 'Internal' }, ''),
      'model_unavailable',
    ],
    ['a botched call', () => streamOf([stop('malformed_tool_use')]), 'model_empty'],
  ])('that sends %s is worth another try', async (_, bytes, code) => {
    sends(bytes)
    await expect(askAt('bedrock')).rejects.toMatchObject({ code, retryable: true })
  })

  test('gets redacted reasoning back byte for byte, and arguments with their nulls', async () => {
    const redacted = (text: string) => delta({ reasoningContent: { redactedContent: btoa(text) } })
    const start = { toolUse: { toolUseId: 'a', name: 'weather' } }
    const input = '{"b":null,"a":[null,{"c":1.5}]}'
    const call = [{ contentBlockStart: { contentBlockIndex: 1, start } }, delta({ toolUse: { input } }, 1)]
    sends(() => streamOf([redacted('o'), redacted('paque'), ...call, stop('tool_use')]))
    const { message } = await askAt('bedrock')
    await askAt('bedrock', {}, {}, [user('Hi'), message, ...resultsFor(message)])
    const [reasoning, { toolUse }] = lastCall().body.messages[1].content
    expect(reasoning).toEqual({ reasoningContent: { redactedContent: btoa('opaque') } })
    expect(JSON.stringify(toolUse.input)).toBe(input)
  })

  test('is sent five PDFs, and a note for each further one', () => {
    const pdf = (name: number) => ({
      name: `${name}.pdf`,
      mediaType: 'application/pdf',
      data: Buffer.from('%PDF'),
    })
    const request = requestFor(
      'bedrock',
      [1, 2, 3, 4, 5, 6].map((name) => user('See', [pdf(name)])),
    )
    expect(objectionsTo('bedrock', request)).toEqual([])
    expect(JSON.stringify(strictBedrock.wire(request)).match(/\d\.pdf\\" is not shown/g)).toEqual([
      '6.pdf\\" is not shown',
    ])
  })
})

test('a server shows the cost of a call to each cloud, and caps it, with no price in its config', async (context) => {
  const at = (type, settings = {}) => settingsOf(type, { baseUrl: server.baseUrl, ...settings })
  const providers = {
    azure: at('azure', { models: { 'team-chat': { baseModel: 'gpt-6.1-sol' } } }),
    vertex: at('vertex-claude'),
    bedrock: at('bedrock'),
  }
  const budget = { costPerDay: 5 }
  const agents = {
    azure: { model: 'azure/team-chat', budget },
    vertex: { model: 'vertex/claude-sonnet-5-5', budget },
    bedrock: { model: 'bedrock/eu.anthropic.claude-sonnet-5-5', budget },
    poor: { model: 'azure/team-chat', budget: { costPerTurn: 0.000001 } },
  }
  const { api } = await (await startCluster(context, eitherDatabase, { providers, agents })).join()
  // 40 tokens of input at $2 a million, 60 from the cache at $0.10 and 20 of output at $10. A region costs a tenth more.
  for (const [agent, cost] of Object.entries({ azure: 286e-6, vertex: 286e-6, bedrock: 314.6e-6 })) {
    const { id } = await api.ask('Hi', { agent })
    const { items } = await api.ok('GET', `/turns/${id}/calls`)
    expect(
      items.map((call) => call.cost),
      agent,
    ).toEqual([expect.closeTo(cost, 9)])
  }
  expect((await api.ask('Hi', { agent: 'poor' })).error.code).toBe('budget_exceeded')
}, 60_000)
