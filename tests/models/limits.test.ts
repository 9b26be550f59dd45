import { Config, type ModelEvent, type Provider, ProviderConfig } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { describe, expect, onTestFinished, test } from 'vitest'
import { loadEmbedder } from '../../runtime/src/models/embedder.ts'
import { wrapCodeProvider } from '../../runtime/src/models/providers/code/provider.ts'
import { probeProvider } from '../../runtime/src/models/providers/registry.ts'
import { createMeter, request } from '../../runtime/src/models/request.ts'
import { configFor } from '../rig/config.ts'
import { type ProviderType, providerTypes } from '../rig/strict-providers.ts'
import { providerFor, requestFor, user } from './asking.ts'
import { type Flood, floodsOf, MIB, serveFlood } from './floods.ts'

/** The largest limit that these floods meet, and what sockets hold on the way. */
const AT_MOST_READ = 40 * MIB

async function serve(flood: Flood) {
  const server = await serveFlood(flood)
  onTestFinished(server.close)
  return server
}

function failureOf(provider: Provider, type: ProviderType = 'openai') {
  const model = { name: 'any', provider, secrets: [], config: ProviderConfig.parse({ type: 'demo' }) }
  const draft = { write() {}, end() {} }
  return Effect.runPromise(Effect.flip(request(model, requestFor(type, [user('Hi')]), draft, createMeter())))
}

async function failureFrom(type: ProviderType, flood: Flood) {
  const { baseUrl, sent } = await serve(flood)
  const { code, diagnosis, retryable } = await failureOf(await providerFor(type, { baseUrl }), type)
  return { code, diagnosis, retryable, sent: await sent }
}

// The other clouds' streams are read by the same code as their vendors'.
describe.each([...providerTypes, 'bedrock'])('a response from %s is cut off', (type) => {
  test.each(floodsOf(type))(
    'at %s',
    async (_, flood, limit) => {
      const { sent, ...failure } = await failureFrom(type, flood)
      const diagnosis = `The response passed the limit of ${limit}.`
      expect(failure).toEqual({ code: 'model_overrun', diagnosis, retryable: false })
      expect(sent).toBeLessThan(AT_MOST_READ)
    },
    30_000,
  )

  test('in an endless error body, whose status and start still count', async () => {
    const start = '{"error":{"message":"prompt is too long: '
    const { sent, ...failure } = await failureFrom(type, { status: 400, start, repeated: 'x' })
    expect(failure).toMatchObject({
      code: 'context_overflow',
      diagnosis: expect.stringMatching(/^HTTP 400: .* cut off at 32 KiB/),
    })
    expect(sent).toBeLessThan(AT_MOST_READ)
  })
})

test('a stream of large events that say nothing is cut off', async () => {
  const repeated = `data: {"padding":"${'x'.repeat(MIB)}"}\n\n`
  const { diagnosis } = await failureFrom('openai-compatible', { repeated })
  expect(diagnosis).toBe('The response passed the limit of 268,435,456 bytes.')
}, 30_000)

describe('a provider in code', () => {
  const repeating = (event: ModelEvent, onEvent = () => {}) =>
    wrapCodeProvider('own', {
      async *stream() {
        for (let count = 0; count < 500_000; count++) {
          onEvent()
          yield event
        }
      },
    })

  test('that never waits is cut off, and lets the node work meanwhile', async () => {
    let [isTurnOfOthers, eventsAfterIt] = [false, 0]
    const provider = repeating({ type: 'text', text: '' }, () => {
      eventsAfterIt += Number(isTurnOfOthers)
    })
    setTimeout(() => {
      isTurnOfOthers = true
    }, 1)
    expect((await failureOf(provider)).diagnosis).toContain('200,000 events')
    expect(eventsAfterIt).toBeGreaterThan(0)
  }, 30_000)

  test('is cut off at huge arguments', async () => {
    const call = { id: 'a', name: 'a', arguments: 'x'.repeat(5_000_000) }
    expect((await failureOf(repeating({ type: 'toolCall', call }))).diagnosis).toContain('4,000,000 bytes')
  })
})

test.each([
  [200, 'gave more than a vector of 16000 numbers for each text'],
  [500, 'answered with the status 500'],
])('an endless answer with the status %i to a request for embeddings is cut off', async (status, what) => {
  const { baseUrl, sent } = await serve({ status, start: '{"data":[', repeated: '{},' })
  const { providers } = Config.parse(configFor({ baseUrl }))
  const embed = await Effect.runPromise(loadEmbedder(providers, { model: 'local/any' }))
  expect((await Effect.runPromise(Effect.flip(embed(['a'], 20_000)))).message).toContain(what)
  expect(await sent).toBeLessThan(AT_MOST_READ)
})

test.each([
  [200, { status: 'unknown', detail: expect.stringContaining('more than can be read') }],
  [503, { status: 'down', detail: expect.stringContaining('with 503') }],
])('an endless answer with the status %i to a health probe is cut off', async (status, result) => {
  const { baseUrl, sent } = await serve({ status, start: '{"data":[', repeated: '{},' })
  const probe = await probeProvider('local', ProviderConfig.parse({ type: 'openai-compatible', baseUrl }))
  expect(probe('any')).toMatchObject(result)
  expect(await sent).toBeLessThan(AT_MOST_READ)
})
