/** What the contract suite's mock does not check, through the real SDKs. */
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { allTypes, providerTypes, strict } from '../rig/strict-providers.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'
import { ask, hear, providerFor, requestFor, resultsFor, user } from './asking.ts'

let server: StrictServer
beforeAll(async () => {
  server = await startStrictServer()
})
afterEach(() => expect(server.objections.splice(0)).toEqual([]))
afterAll(() => server.close())

const lastCall = () => server.calls.at(-1)
const failureOf = (asking: Promise<unknown>) => asking.catch((error) => error)

function scripted(type, script, messages = [user('hello')], fields = {}) {
  server.fallback(script)
  return ask(type, { baseUrl: server.baseUrl }, messages, fields)
}
const fine = (call) => call.reply('Fine')

describe.each(allTypes)('%s', (type) => {
  const thinkAndCall = (call) =>
    call.answer({
      reasoning: 'Hm\u0000m.',
      text: 'Looking.',
      calls: [['weather', { city: 'PRIVATE' }], ['weather']],
    })

  test('counts cached tokens among the input, and reasoning among the output', async () => {
    expect((await scripted(type, fine)).usage).toEqual({
      inputTokens: 100,
      cacheReadTokens: 60,
      outputTokens: 20,
    })
  })

  test('is sent its reasoning back at each step, from a replay that holds no arguments', async () => {
    const history = [user('hello')]
    for (const step of [0, 1, 2]) {
      const { message } = await scripted(type, thinkAndCall, history, { cacheKey: 'c' })
      expect(lastCall().replayed).toBe(step)
      expect(message.toolCalls.map((call) => call.arguments)).toEqual(['{"city":"PRIVATE"}', '{}'])
      expect(JSON.stringify(message.replay)).not.toMatch(/PRIVATE|Looking|[^\\]\\u0000/)
      history.push(message, ...resultsFor(message))
    }
    expect(lastCall().results).toEqual(['result 0', 'result 1'])
  })

  test('goes on with a tool turn whose replay was left out', async () => {
    const { message } = await scripted(type, thinkAndCall)
    const history = [user('hello'), { ...message, replay: undefined }, ...resultsFor(message)]
    expect((await scripted(type, fine, history, { reasoning: 'high' })).message.text).toBe('Fine')
    expect(lastCall().replayed).toBe(0)
  })

  test('is sent images and PDFs, of the user and of tools, and a note for what it cannot take', async () => {
    const file = (mediaType: string, text: string) => ({ name: text, mediaType, data: Buffer.from(text) })
    const { message } = await scripted(type, (call) => call.answer({ calls: [['weather']] }))
    const own = [
      file('image/png', 'own image'),
      file('application/pdf', 'own PDF'),
      file('image/svg+xml', 'a.svg'),
    ]
    const files = [file('image/jpeg', 'tool image'), file('application/pdf', 'tool PDF')]
    const history = [user('', own), message, ...resultsFor(message, { files })]
    await scripted(type, fine, history)
    const sent = JSON.stringify(lastCall().body)
    expect([...own, ...files].filter(({ data }) => !sent.includes(data.toString('base64')))).toEqual([own[2]])
    expect(lastCall().transcript[0].text).toMatch(/"a.svg" is not shown/)
    // So the checks that use no network judge what the SDK really sends.
    expect(lastCall().body).toEqual(strict[type].wire(requestFor(type, history)))
  })

  test.each(['length', 'refused'])('reports a finish for "%s"', async (finish) => {
    expect((await scripted(type, (call) => call.answer({ text: 'Half', finish }))).finish).toBe(finish)
  })

  const halfThen = (end) => (call) => {
    const events = call.eventsOf({ text: 'Half of it' })
    call.send(...events.slice(0, events.findIndex((event) => /"Half "/.test(JSON.stringify(event))) + 1))
    end(call)
  }
  const inStream = (status: number) =>
    halfThen((call) => {
      call.send(strict[type].error(status, 'SECRET'))
      call.response.end()
    })

  test.each([
    ['ends with no finish', halfThen((call) => call.response.end()), 'model_unavailable', true],
    [
      'sends what is not JSON',
      halfThen((call) => call.response.end('event: message_delta\ndata: {SECRET\n\n')),
      'model_unavailable',
      true,
    ],
    ['sends a web page', (call) => call.response.end('<p>SECRET</p>'), 'model_unavailable', true],
    ['is overloaded in the stream', inStream(529), 'model_unavailable', true],
    ['is over its rate in the stream', inStream(429), 'model_rate_limited', true],
    ['objects in the stream', inStream(400), 'model_rejected', false],
    ['objects', (call) => call.refuse(400, 'SECRET'), 'model_rejected', false],
    ['overflows', (call) => call.overflow(), 'context_overflow', false],
  ])('that %s fails with a stable code', async (_, script, code, retryable) => {
    const error = await failureOf(scripted(type, script))
    expect(error).toMatchObject({ code, retryable })
    expect(JSON.stringify([error, error.message, error.cause])).not.toContain('SECRET')
  })

  test.each(['aborts', 'stops reading'])('is hung up on when the caller %s', async (how) => {
    server.fallback(halfThen(() => {}))
    const controller = new AbortController()
    const provider = await providerFor(type, { baseUrl: server.baseUrl })
    async function read() {
      for await (const event of provider.stream(requestFor(type, [user('hello')]), controller.signal)) {
        if (event.type === 'text' && how === 'aborts') controller.abort()
        else if (event.type === 'text') return 'left'
      }
      return 'finished'
    }
    expect(await read().catch(({ code }) => code)).toBe(how === 'aborts' ? 'model_unavailable' : 'left')
    await lastCall().closed
  })
})

describe.each(providerTypes)('%s', (type) => {
  test('is sent the configured key and headers, and nothing from the environment', async () => {
    onTestFinished(() => void vi.unstubAllEnvs())
    const variables = `OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY
      ANTHROPIC_AUTH_TOKEN ANTHROPIC_WORKSPACE_ID GEMINI_API_KEY GOOGLE_CLOUD_PROJECT`
    for (const name of variables.split(/\s+/)) vi.stubEnv(name, 'ambient')
    for (const vendor of ['OPENAI', 'ANTHROPIC', 'GOOGLE_GEMINI']) {
      vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, 'x-proxy-key: ambient')
      vi.stubEnv(`${vendor}_BASE_URL`, `${server.baseUrl}/ambient`)
    }
    vi.stubEnv('GOOGLE_GENAI_USE_VERTEXAI', 'true')
    server.fallback(fine)
    for (const apiKey of [undefined, 'own-key']) {
      await ask(type, { baseUrl: server.baseUrl, apiKey, headers: { 'x-own': 'kept' } }, [user('hello')])
      const { headers } = lastCall()
      expect(headers['x-goog-api-key'] ?? headers.authorization?.replace('Bearer ', '')).toBe(apiKey)
      expect(headers['x-own']).toBe('kept')
      expect(JSON.stringify(headers)).not.toContain('ambient')
    }
  })
})

test.each(['openai', 'anthropic', 'google'])('%s takes a baseUrl with or without /v1', async (type) => {
  server.fallback(fine)
  for (const ending of ['', '/', '/v1', '/v1/']) {
    const baseUrl = server.baseUrl.replace('/v1', ending)
    expect((await ask(type, { baseUrl }, [user('hello')])).message.text).toBe('Fine')
  }
})

describe('OpenAI', () => {
  test('is no longer asked for summaries once it has refused them', async () => {
    const error = { param: 'reasoning.summary', message: 'Your organization must be verified' }
    server.fallback((call) => (call.body.reasoning.summary ? call.refuse(400, { error }) : fine(call)))
    const provider = await providerFor('openai', { baseUrl: server.baseUrl })
    const again = () =>
      hear(provider.stream(requestFor('openai', [user('hello')]), new AbortController().signal))
    expect(await failureOf(again())).toMatchObject({ retryable: true })
    expect((await again()).message.text).toBe('Fine')
  })

  test.each([
    ['context_length_exceeded', 'context_overflow'],
    ['invalid_prompt', 'model_refused'],
    ['image_parse_error', 'model_rejected'],
    ['server_error', 'model_unavailable'],
  ])('fails a response with %s, which is %s', async (theirs, code) => {
    const failing = (call) => {
      call.send({ type: 'response.failed', response: { error: { code: theirs, message: 'No' } } })
      call.response.end()
    }
    expect(await failureOf(scripted('openai', failing))).toMatchObject({ code })
  })
})

describe('Anthropic', () => {
  test('counts what it wrote to the cache among the input', async () => {
    const writing = (call) => {
      const [start, ...rest] = call.eventsOf({ text: 'Fine' })
      start.message.usage.cache_creation_input_tokens = 7
      call.send(start, ...rest)
      call.response.end()
    }
    expect((await scripted('anthropic', writing)).usage).toMatchObject({
      inputTokens: 107,
      cacheWriteTokens: 7,
    })
  })

  test('with no credit is not worth another try', async () => {
    const broke = (call) => call.refuse(400, 'Your credit balance is too low to access the API.')
    expect(await failureOf(scripted('anthropic', broke))).toMatchObject({
      code: 'model_rate_limited',
      retryable: false,
    })
  })
})

describe('Gemini', () => {
  const sends = (chunk: object) => (call) => {
    call.send(chunk)
    call.response.end()
  }
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '13.5s' }]

  test.each([
    [
      'names its delay in the body',
      (call) => call.refuse(429, { error: { code: 429, details } }),
      { code: 'model_rate_limited', retryAfterMs: 13_500 },
    ],
    [
      'refuses a key with a 400',
      (call) => call.refuse(400, 'API key not valid.'),
      { code: 'model_unauthorized' },
    ],
    [
      'botches a call',
      sends({ candidates: [{ finishReason: 'MALFORMED_FUNCTION_CALL' }] }),
      { code: 'model_empty', retryable: true },
    ],
    ['blocks the prompt', sends({ promptFeedback: { blockReason: 'OTHER' } }), { finish: 'refused' }],
    [
      'offers to continue',
      sends({ candidates: [{ finishReason: 'CONTINUATION', continuationToken: 'YQ==' }] }),
      { finish: 'length' },
    ],
    [
      'redirects',
      (call) => call.refuse(307, 'moved', { location: `${server.baseUrl}/messages` }),
      { code: 'model_rejected' },
    ],
  ])('that %s is understood, in one request', async (_, script, expected) => {
    const before = server.calls.length
    expect(await failureOf(scripted('google', script))).toMatchObject(expected)
    expect(server.calls).toHaveLength(before + 1)
  })
})
