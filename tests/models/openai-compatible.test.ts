import { setTimeout as sleep } from 'node:timers/promises'
import { LLMock } from '@copilotkit/aimock'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import type { ModelCall } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'
import { openSocket } from '../rig/socket.ts'
import { until } from '../rig/until.ts'

describe('against aimock', () => {
  const mock = new LLMock({ port: 0, chunkSize: 4, latency: 10 })
  beforeAll(() => mock.start())
  afterAll(() => mock.stop())
  const rig = useNode(eitherDatabase, () => ({ provider: { baseUrl: `${mock.url}/v1` } }))

  test('a conversation is streamed, and keeps its history', async () => {
    const answer = 'Lisbon lies where the Tagus meets the Atlantic, on seven hills.'
    mock.onMessage('capital', { content: 'Lisbon.' })
    mock.onMessage('Where', { content: answer, reasoning: 'They want geography.' })
    const { conversationId, reply } = await rig.api.ask('The capital of Portugal?')
    expect(reply).toBe('Lisbon.')

    const socket = await openSocket(rig.api)
    await socket.call('conversations.subscribe', { conversationId })
    expect(await rig.api.ask('Where is it?', { conversationId })).toMatchObject({ reply: answer })
    await until(
      'it is streamed',
      () =>
        socket
          .deltas()
          .map((delta) => delta.text)
          .join('') === answer,
    )
    const { messages } = mock.getRequests().at(-1).body
    expect(messages.map((message) => message.content)).toEqual([
      'You help.',
      expect.stringMatching(/The capital of Portugal\?$/),
      'Lisbon.',
      expect.stringMatching(/Where is it\?$/),
    ])
  })
})

describe('a compatible server', () => {
  const rig = useNode(eitherDatabase, {
    provider: { apiKey: 'SECRET-key', retries: 2, timeout: '1500ms' },
    agents: { helper: {}, capped: { model: 'local/org/name', maxOutputTokens: 99 } },
  })

  /** Answers the calls for `text` with each of `answers` in turn, and with the last from then on. */
  async function askScripted(text: string, answers: ((call: ModelCall) => unknown)[], fields = {}) {
    let calls = 0
    rig.model.script(text, (call) => void answers[Math.min(calls++, answers.length - 1)](call))
    const turn = await rig.api.ask(text, fields)
    return { ...turn, calls, events: await rig.api.events(turn) }
  }
  const fine = (call: ModelCall) => call.reply('Fine')
  const refuses =
    (status: number, error: object, headers = {}) =>
    (call: ModelCall) =>
      call.refuse(status, error, headers)
  const inStream = (error: unknown) => (call: ModelCall) => {
    call.send({ error })
    call.response.end()
  }
  const halfThen = (end: (call: ModelCall) => void) => (call: ModelCall) => {
    call.say('Half')
    call.response.write(':\n\n', () => end(call))
  }

  test('is asked in the words that Ollama reads too', async () => {
    await rig.api.ask('words', { agent: 'capped' })
    const [{ body, headers }] = rig.model.callsWith('words')
    expect(body).toMatchObject({ model: 'org/name', max_tokens: 99, stream_options: { include_usage: true } })
    expect(headers.authorization).toBe('Bearer SECRET-key')
  })

  test.concurrent.each([
    ['hangs after some text', halfThen(() => {}), 'model_timeout'],
    ['never answers', () => {}, 'model_timeout'],
    ['ends with no finish', halfThen((call) => call.response.end('data: [DONE]\n\n')), 'model_unavailable'],
    ['cuts the connection', halfThen((call) => call.response.destroy()), 'model_unavailable'],
    ['finishes with "error"', halfThen((call) => call.finish('error')), 'model_unavailable'],
    [
      'sends what is not JSON',
      halfThen((call) => call.response.end('data: {SECRET\n\n')),
      'model_unavailable',
    ],
    ['sends a web page', (call) => call.response.end('<p>SECRET</p>'), 'model_unavailable'],
    ['sends an error in the stream', halfThen(inStream({ message: 'SECRET-key' })), 'model_unavailable'],
    ['answers 503', refuses(503, { message: 'SECRET-key' }), 'model_unavailable'],
    ['cannot read the model’s call', refuses(400, { code: 'tool_use_failed' }), 'model_empty'],
    ['says nothing', (call) => call.finish(), 'model_empty'],
  ])('that %s is asked again, for one reply', async (name, failure, code) => {
    const turn = await askScripted(name, [failure, fine])
    expect(turn).toMatchObject({ reply: 'Fine', calls: 2 })
    expect(await rig.api.replies(turn)).toEqual(['Fine'])
    expect(turn.events.filter((event) => event.type === 'diagnostic')).toMatchObject([{ data: { code } }])
    expect(JSON.stringify([turn, rig.logs])).not.toMatch(/SECRET|Half/)
    await rig.model.callsWith(name)[0].closed
  })

  test.concurrent.each(['reasoning', 'reasoning_content'])(
    'that sends only %s for longer than the time-out is waited for',
    async (field) => {
      async function ponder(call: ModelCall) {
        for (let i = 0; i < 25; i++) {
          call.delta({ [field]: 'hmm' })
          await sleep(100)
        }
        fine(call)
      }
      expect(await askScripted(field, [ponder])).toMatchObject({ reply: 'Fine', calls: 1 })
    },
  )

  test.concurrent('that keeps failing is asked a bounded number of times', async () => {
    expect(await askScripted('down', [refuses(500, {})])).toMatchObject({
      error: { code: 'model_unavailable' },
      calls: 3,
    })
  })

  test.concurrent.each([
    ['retry-after', '2'],
    ['retry-after-ms', '2000'],
  ])('that sends %s is left alone for that long', async (header, value) => {
    const times: number[] = []
    const noting = (answer: typeof fine) => (call: ModelCall) => {
      times.push(performance.now())
      answer(call)
    }
    const turn = await askScripted(header, [refuses(429, {}, { [header]: value }), fine].map(noting))
    expect(turn.reply).toBe('Fine')
    expect(times[1] - times[0]).toBeGreaterThan(1990)
  })

  test.each([
    ['calls the request malformed', refuses(400, { message: 'SECRET-key' }), 'model_rejected'],
    ['calls it so in the stream, by code', inStream({ code: 400, message: 'SECRET-key' }), 'model_rejected'],
    ['calls it so in the stream, by type', inStream({ type: 'invalid_request_error' }), 'model_rejected'],
    ['refuses the key', refuses(401, { message: 'Wrong key SECRET-key' }), 'model_unauthorized'],
    ['has no such model', refuses(404, { message: 'SECRET-key' }), 'model_rejected'],
    ['has no quota', refuses(429, { code: 'insufficient_quota' }), 'model_rate_limited'],
    ['asks for a day’s pause', refuses(429, {}, { 'retry-after': '86400' }), 'model_rate_limited'],
    ['lacks --jinja', refuses(500, { message: 'tools param requires --jinja flag' }), 'model_rejected'],
    ['filters the answer', halfThen((call) => call.finish('content_filter')), 'model_refused'],
    [
      'overflows with no history to drop',
      refuses(400, { code: 'context_length_exceeded' }),
      'context_overflow',
    ],
    ['writes without end', (call) => call.delta({ reasoning: 'x'.repeat(4_000_001) }), 'model_overrun'],
  ])('that %s is asked once, quoted without the key, and used again', async (name, failure, code) => {
    const turn = await askScripted(name, [failure])
    expect(turn).toMatchObject({ status: 'failed', reply: null, error: { code }, calls: 1 })
    expect(JSON.stringify([turn, rig.logs])).not.toContain('SECRET')
    expect(await rig.api.ask('next', { conversationId: turn.conversationId })).toMatchObject({
      reply: 're: next',
    })
  })

  test.each([
    ['OpenAI', refuses(400, { code: 'context_length_exceeded' })],
    ['llama.cpp', refuses(400, { type: 'exceed_context_size_error', n_ctx: 4096 })],
    ['LM Studio', inStream('The model is loaded with context length of only 4096 tokens')],
    [
      'vLLM',
      (call) =>
        call.response
          .writeHead(400)
          .end('{"object":"error","message":"This model\'s maximum context length is 4096"}'),
    ],
  ])('that overflows as %s does is asked again with less history', async (name, overflow) => {
    for (const text of ['a', 'b', 'c', 'd']) await rig.api.ask(text, { thread: name })
    expect(await askScripted(name, [overflow, fine], { thread: name })).toMatchObject({
      reply: 'Fine',
      calls: 2,
    })
    const [first, second] = rig.model.callsWith(name).map((call) => call.body.messages.length)
    expect(second).toBeLessThan(first)
  })

  test('that is not there fails the turn, and the operator is told why', async () => {
    const config = configFor(
      { baseUrl: `http://127.0.0.1:${await freePort()}/v1` },
      { provider: { retries: 0 } },
    )
    const node = await startInProcess(await newDatabase(eitherDatabase), config)
    onTestFinished(node.stop)
    const turn = await node.api.ask('anyone?')
    expect(turn.error.code).toBe('model_unavailable')
    expect(JSON.stringify(await node.api.events(turn))).toMatch(/ECONNREFUSED.*baseUrl/)
  })

  test('is sent nothing of the OPENAI_ variables', async () => {
    onTestFinished(() => void vi.unstubAllEnvs())
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID', 'WEBHOOK_SECRET'])
      vi.stubEnv(`OPENAI_${name}`, 'ambient')
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-proxy-key: ambient')
    vi.stubEnv('OPENAI_BASE_URL', `http://127.0.0.1:${await freePort()}/v1`)
    const config = configFor(rig.model, { provider: { headers: { 'x-own': 'kept' } } })
    const node = await startInProcess(await newDatabase(eitherDatabase), config)
    onTestFinished(node.stop)
    expect(await node.api.ask('keyless')).toMatchObject({ status: 'completed' })
    const [{ headers }] = rig.model.callsWith('keyless')
    expect([headers.authorization, headers['x-own']]).toEqual([undefined, 'kept'])
    expect(JSON.stringify(headers)).not.toContain('ambient')
  })
})
