/** The contract of the compatible hosts: each works with only its address, and with the `host` setting. */
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { type HostName, startStrictHost, strictHosts } from '../rig/strict-hosts.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'
import { hear, providerFor, requestFor, resultsFor, user, weather } from './asking.ts'

const TYPE = 'openai-compatible'
const hostNames = Object.keys(strictHosts) as HostName[]
const city = { type: 'string', pattern: '\\S', maxLength: 5000 }
const tools = [{ ...weather, input: { type: 'object', properties: { city } } }]
const calling = {
  reasoning: 'The plan.',
  text: 'Looking.',
  calls: [['weather', { city: 'Oslo' }], ['weather']],
}
const answering = { reasoning: 'The plan.', text: 'Rain.' }

/** Each provider stands for one process: it knows only what it has learned itself. */
async function startProcess(settings: object, frame: object = {}) {
  const provider = await providerFor(TYPE, settings)
  return (messages, fields = {}) =>
    hear(provider.stream(requestFor(TYPE, messages, { ...frame, ...fields }), new AbortController().signal))
}

async function startHost(name: HostName, answer) {
  const server = await startStrictHost(name, answer)
  onTestFinished(server.close)
  return server
}

const withoutReplay = (history) => history.map((message) => ({ ...message, replay: undefined }))

describe.each(hostNames)('%s', (name) => {
  const { model, setting } = strictHosts[name]
  const frame = { model, tools, reasoning: 'medium', temperature: 0.2, maxOutputTokens: 999, cacheKey: 'c' }

  test('uses tools and reasoning across steps, restarts and a change of instructions', async () => {
    let answer = calling
    const server = await startHost(name, () => answer)
    const restart = () => startProcess({ baseUrl: server.baseUrl }, frame)
    let ask = await restart()
    let history = [user('Hello'), user('The weather?')]
    async function step(next, fields = {}) {
      answer = next
      const { message, usage, finish } = await ask(history, fields)
      expect([message.text, message.toolCalls.length, finish]).toEqual([
        next.text,
        next.calls?.length ?? 0,
        'stop',
      ])
      expect(usage).toEqual({ inputTokens: 100, outputTokens: 20 })
      expect(JSON.stringify(message.replay ?? '')).not.toContain('Oslo')
      history.push(JSON.parse(JSON.stringify(message)), ...resultsFor(message))
    }
    await step(calling)
    await step(calling)
    ask = await restart()
    await step(answering)
    history.push(user('And tomorrow?'))
    await step(calling)
    const reasoning = name === 'Gemini’s compatible API' ? expect.any(String) : 'The plan.'
    expect(server.replayed()).toEqual([reasoning, reasoning])

    // A new epoch in the middle of a tool loop, and then a message that steers the turn.
    const changed = { instructions: 'You are brief.' }
    history = withoutReplay(history)
    ask = await restart()
    await step(calling, changed)
    expect(server.replayed()).toEqual([])
    history.push(user('In Celsius.'))
    await step(answering, changed)
    expect(server.replayed()).toEqual([reasoning])

    const refusals = server.refused.length
    history.push(user('Thanks.'))
    await step(answering, changed)
    expect(server.refused).toHaveLength(refusals)
  })

  test.each([undefined, ...(setting ? [setting] : [])])(
    'takes another model’s history (host: %s)',
    async (host) => {
      const server = await startHost(name, () => answering)
      const ask = await startProcess({ baseUrl: server.baseUrl, host }, { model, tools })
      const said = {
        role: 'assistant',
        text: '',
        toolCalls: [{ id: 'toolu_01A09q90qw90lq917835lq9', name: 'weather', arguments: '{}' }],
      }
      const history = [user('Hi'), { ...said, text: 'Hello', toolCalls: [] }, user('Rain?'), said]
      expect((await ask([...history, ...resultsFor(said), user('Quick.')])).message.text).toBe('Rain.')
      if (host) expect(server.refused).toEqual([])
    },
  )

  test('is asked for JSON natively, but not where that would keep the model from its tools', async () => {
    const server = await startHost(name, () => ({ ...answering, text: '{"rain":true}' }))
    const outputSchema = { type: 'object', properties: { rain: { type: 'boolean' } } }
    const ask = await startProcess({ baseUrl: server.baseUrl }, { model, outputSchema })
    for (const tools of [[], [weather]])
      expect((await ask([user('As JSON')], { tools })).message.text).toBe('{"rain":true}')
    expect(server.accepted.map((body) => body.response_format?.type)).toEqual([
      name === 'DeepSeek' || name === 'Groq' ? 'json_object' : 'json_schema',
      undefined,
    ])
  })
})

test('every host serves a conversation on a node that is restarted with other instructions', async () => {
  const answer = ({ messages }) =>
    messages.at(-1).role === 'tool'
      ? answering
      : { ...calling, calls: [['memory_search', { query: 'rain' }]] }
  const servers = await Promise.all(hostNames.map((name) => startHost(name, answer)))
  const database = await newDatabase(eitherDatabase)
  const byHost = (entry) => Object.fromEntries(hostNames.map((name, at) => [`host${at}`, entry(name, at)]))
  for (const instructions of ['You help.', 'You are brief.']) {
    const node = await startInProcess(database, {
      providers: byHost((_, at) => ({ type: TYPE, baseUrl: servers[at].baseUrl, retries: 0 })),
      agents: byHost((name, at) => ({
        model: `host${at}/${strictHosts[name].model}`,
        instructions,
        reasoning: 'high',
        tools: { allow: ['memory_search'] },
      })),
    })
    try {
      for (const [at, name] of hostNames.entries()) {
        const turn = await node.api.ask('Rain?', { agent: `host${at}`, thread: 't' })
        const diagnostics = (await node.api.events(turn)).filter(
          ({ type, data }) => type === 'diagnostic' && data.code !== 'request_adapted',
        )
        expect([name, turn.reply, diagnostics, servers[at].replayed().length]).toEqual([name, 'Rain.', [], 1])
      }
    } finally {
      await node.stop()
    }
  }
})

test('DeepSeek gets back the reasoning of a reply that followed a call', async () => {
  const server = await startHost('DeepSeek', ({ messages }) => (messages.length < 3 ? calling : answering))
  const ask = await startProcess({ baseUrl: server.baseUrl })
  const history = [user('Rain?')]
  for (const more of [[], [user('Thanks.')], []]) {
    const { message } = await ask(history)
    history.push(message, ...resultsFor(message), ...more)
  }
  expect(server.accepted.at(-1).messages.at(-2)).toMatchObject({
    content: 'Rain.',
    reasoning_content: 'The plan.',
  })
  expect(server.refused).toEqual([])
})

describe('a server that is not recognised', () => {
  let server: StrictServer
  beforeAll(async () => {
    server = await startStrictServer()
  })
  afterAll(() => server.close())

  const toolCalls = [{ id: 'call_1', name: 'weather', arguments: '{}' }]
  const replay = [
    { type: 'reasoning', seal: '{"reasoning":"Hm."}' },
    { type: 'text', length: 3 },
    { type: 'call' },
  ]
  const history = [
    user('Hi'),
    { role: 'assistant', text: 'So.', toolCalls, replay },
    ...resultsFor({ toolCalls }),
  ]
  const frame = {
    model: 'claude',
    tools,
    reasoning: 'low',
    temperature: 0.2,
    maxOutputTokens: 99,
    cacheKey: 'c',
  }

  async function refusing(isRefused, refuse) {
    server.calls.length = 0
    server.fallback((call) => (isRefused(call.body) ? refuse(call) : call.reply('Fine')))
    return startProcess({ baseUrl: server.baseUrl }, frame)
  }

  test.each([
    [
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      (body) => 'max_tokens' in body || body.max_completion_tokens !== 99,
    ],
    ['"llama3.2" does not support thinking', (body) => body.reasoning_effort],
    ['Unrecognized request argument supplied: stream_options', (body) => body.stream_options],
    ["Unsupported value: 'temperature' does not support 0.2 with this model.", (body) => body.temperature],
    ['invalid temperature: only 1 is allowed for this model', (body) => body.temperature],
    [
      "Function tools with reasoning_effort are not supported for gpt-6-sol. Set reasoning_effort to 'none'.",
      (body) => body.reasoning_effort !== 'none',
    ],
    ["'messages.2' : property 'reasoning' is unsupported", (body) => body.messages[2].reasoning],
    [
      'thinking is enabled but reasoning_content is missing in assistant tool call message at index 2',
      (body) => body.messages[2].reasoning_content !== 'Hm.',
    ],
    ["property 'cache_control' is unsupported", (body) => JSON.stringify(body).includes('cache_control')],
    [
      'System role not supported',
      ({ messages: [first] }) => first.role !== 'user' || !/You help.*Hi/.test(JSON.stringify(first)),
    ],
    [
      'Assistant message must have either content or tool_calls, but not both.',
      (body) => body.messages[2].content,
    ],
    [
      'Failed to initialize samplers: failed to parse grammar',
      ({ tools }) =>
        tools[0].function.parameters.properties.city.description !== '(pattern: "\\\\S", maxLength: 5000)',
    ],
  ])('and says "%s" is obeyed, then and later', async (message, isRefused) => {
    const ask = await refusing(isRefused, (call) => call.refuse(400, message))
    for (const calls of [2, 3]) {
      expect((await ask(history)).message.text).toBe('Fine')
      expect(server.calls).toHaveLength(calls)
    }
  })

  test('is asked with the next output limit, after refusing one above the model’s own', async () => {
    const message = 'Invalid max_tokens value, the valid range of max_tokens is [1, 8192]'
    const ask = await refusing(
      (body) => body.max_tokens > 8192,
      (call) => call.refuse(400, message),
    )
    await ask(history, { maxOutputTokens: 20_000 })
    await ask(history)
    expect(server.calls.map(({ body }) => body.max_tokens)).toEqual([20_000, undefined, 99])
  })

  test('is asked for an effort that it takes, after refusing another', async () => {
    const message = "reasoning_effort must be one of 'none', 'high'"
    const isRefused = (body) => ['low', 'medium'].includes(body.reasoning_effort)
    const ask = await refusing(isRefused, (call) => call.refuse(400, message))
    for (const reasoning of ['low', 'medium', 'high']) await ask(history, { reasoning })
    const efforts = server.calls.map(({ body }) => body.reasoning_effort)
    expect(efforts).toEqual(['low', undefined, 'medium', 'high', 'high'])
  })

  test('and refuses whatever it is sent is asked once for each change, and teaches nothing', async () => {
    const ask = await refusing(
      () => true,
      (call) => call.refuse(400, 'unsupported: temperature, stream_options'),
    )
    await expect(ask(history)).rejects.toMatchObject({ code: 'model_rejected' })
    expect(server.calls).toHaveLength(3)
    server.fallback((call) => call.reply('Fine'))
    await ask(history)
    expect(server.calls.at(-1).body).toEqual(server.calls[0].body)
  })

  test.each([
    'temperature: Input should be less than or equal to 1.5',
    "'max_tokens' or 'max_completion_tokens' is too large: 99. This model's maximum context length is 4096 tokens",
  ])('and says "%s" is not asked again', async (message) => {
    const ask = await refusing(
      () => true,
      (call) => call.refuse(400, message),
    )
    await expect(ask(history)).rejects.toMatchObject({ retryable: false })
    expect(server.calls).toHaveLength(1)
  })

  test.each([400, 200])(
    'and answers tool_use_failed with the status %i is worth another try',
    async (status) => {
      const error = {
        type: 'invalid_request_error',
        code: 'tool_use_failed',
        failed_generation: 'context window',
      }
      const ask = await refusing(
        () => true,
        (call) =>
          status === 400 ? call.refuse(400, { error }) : [call.send({ error }), call.response.end()],
      )
      await expect(ask(history)).rejects.toMatchObject({ code: 'model_empty', retryable: true })
    },
  )

  test('gets cache markers only for Claude, and only for a prompt that will be extended', async () => {
    const ask = await refusing(() => false, undefined)
    for (const fields of [{}, { model: 'qwen3' }, { cacheKey: undefined }])
      await ask([user('Oh'), ...history], fields)
    const marked = server.calls.map(({ body }) =>
      body.messages.filter(({ content }) => content[0].cache_control).map(({ content }) => content[0].text),
    )
    expect(marked).toEqual([['You help.', 'Hi', 'result 0'], [], []])
  })

  test('and omits the opening <think> is found out, and its reasoning is in no answer', async () => {
    const ask = await refusing(
      () => true,
      (call) => call.reply('A longer plan.\n</think>\n\nFine'),
    )
    await expect(ask(history)).rejects.toMatchObject({ code: 'model_empty', retryable: true })
    expect((await ask(history)).message.text).toBe('Fine')
  })
})
