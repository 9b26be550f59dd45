/** What every provider promises, against a mock that someone else wrote. */
import { LLMock } from '@copilotkit/aimock'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { allTypes } from '../rig/strict-providers.ts'
import { ask, resultsFor, user } from './asking.ts'

const mock = new LLMock({ port: 0, chunkSize: 5 })
const LISBON = 'Lisbon lies where the Tagus meets the Atlantic. 🌊'

beforeAll(async () => {
  mock.on({ userMessage: 'where' }, { content: LISBON, reasoning: 'They want geography.' })
  mock.on({ userMessage: 'compare', hasToolResult: true }, { content: 'Porto is wetter.' })
  const toolCalls = ['Lisbon', 'Porto'].map((city) => ({ name: 'weather', arguments: { city } }))
  mock.on({ userMessage: 'compare' }, { toolCalls, reasoning: 'Two look-ups.' })
  mock.on({ userMessage: 'busy' }, { error: { message: 'SECRET' }, status: 429, retryAfter: 7 })
  mock.on({ userMessage: 'down' }, { error: { message: 'SECRET' }, status: 503 })
  mock.on({ userMessage: 'locked' }, { error: { message: 'Wrong key SECRET' }, status: 401 })
  mock.on({ userMessage: 'cut' }, { content: LISBON }, { truncateAfterChunks: 5, latency: 2 })
  await mock.start()
})
afterAll(() => mock.stop())

// The mock has no route for Claude on Vertex AI.
describe.each(allTypes.filter((type) => type !== 'vertex-claude'))('%s', (type) => {
  const settings = () => ({
    baseUrl: `${mock.url}/v1`,
    [type === 'bedrock' ? 'secretAccessKey' : 'apiKey']: 'SECRET',
    headers: { 'x-aimock-strict': 'true' },
  })

  test('streams text in pieces, shows reasoning only as progress, and finishes last', async () => {
    const { events, message } = await ask(type, settings(), [user('where')])
    expect(message).toMatchObject({ text: LISBON, toolCalls: [] })
    const firstText = events.findIndex((event) => event.type === 'text')
    expect(events.slice(0, firstText).some((event) => event.type === 'progress' && event.length > 0)).toBe(
      true,
    )
    expect(events.filter((event) => event.type === 'text').length).toBeGreaterThan(3)
    expect(events.at(-1)).toEqual({ type: 'finish', reason: 'stop' })
  })

  test('gives parallel calls, and takes their results', async () => {
    const { message, finish } = await ask(type, settings(), [user('compare')], { reasoning: 'low' })
    expect(finish).toBe('stop')
    expect(message.toolCalls.map((call) => [call.name, JSON.parse(call.arguments).city])).toEqual([
      ['weather', 'Lisbon'],
      ['weather', 'Porto'],
    ])
    expect(new Set(message.toolCalls.map(({ id }) => id)).size).toBe(2)
    const history = [user('compare'), message, ...resultsFor(message)]
    expect((await ask(type, settings(), history, { reasoning: 'low' })).message.text).toBe('Porto is wetter.')
  })

  test.each([
    ['busy', { code: 'model_rate_limited', retryable: true, retryAfterMs: 7000 }],
    ['down', { code: 'model_unavailable', retryable: true }],
    ['locked', { code: 'model_unauthorized', retryable: false }],
    ['cut', { code: 'model_unavailable', retryable: true }],
  ])('fails once when the server is %s, and quotes nothing', async (text, expected) => {
    mock.clearRequests()
    const error = await ask(type, settings(), [user(text)]).catch((error) => error)
    expect(error).toMatchObject(expected)
    expect(JSON.stringify([error, error.message, error.stack, error.cause])).not.toContain('SECRET')
    expect(mock.getRequests()).toHaveLength(1)
  })
})
