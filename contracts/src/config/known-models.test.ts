import { expect, test } from 'vitest'
import { listingsOf } from './catalogue.ts'
import { modelFacts, modelPrice, vendorsNameOf } from './known-models.ts'
import { ProviderConfig } from './providers.ts'

/** No request is made to any of these addresses. */
const providers = {
  openai: { type: 'openai', apiKey: 'k' },
  anthropic: { type: 'anthropic', apiKey: 'k' },
  google: { type: 'google', apiKey: 'k' },
  'a proxy for OpenAI': { type: 'openai', baseUrl: 'http://127.0.0.1:1' },
  'a local server': { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1' },
  'an unknown host': { type: 'openai-compatible', baseUrl: 'https://models.example/v1' },
  OpenRouter: { type: 'openai-compatible', baseUrl: 'https://openrouter.ai/api/v1' },
  DeepSeek: { type: 'openai-compatible', baseUrl: 'https://api.deepseek.com' },
  Mistral: { type: 'openai-compatible', baseUrl: 'https://api.mistral.ai/v1' },
  Groq: { type: 'openai-compatible', baseUrl: 'https://api.groq.com/openai/v1' },
  xAI: { type: 'openai-compatible', baseUrl: 'https://api.x.ai/v1' },
}

function providerAt(name: string, models = {}) {
  const provider = ProviderConfig.parse({ ...providers[name], models })
  return { ...provider, findListing: listingsOf(provider) }
}

const BOTH = ['image', 'pdf']

test.each([
  ['openai', 'gpt-6-luna', 922_000, BOTH, true],
  ['openai', 'gpt-5-mini', 272_000, BOTH, true],
  ['openai', 'gpt-5.2-chat-latest', 128_000, BOTH, true],
  ['openai', 'gpt-4-0613', 8192, [], true],
  ['openai', 'o3-mini', 200_000, [], true],
  ['openai', 'gpt-9', 128_000, BOTH, false],
  ['anthropic', 'claude-sonnet-5-5', 1_000_000, BOTH, true],
  ['anthropic', 'claude-opus-9', 200_000, BOTH, false],
  ['anthropic', 'qwen3', 32_000, [], false],
  ['google', 'gemini-flash-latest', 1_000_000, BOTH, true],
  ['google', 'models/gemini-2.5-pro', 1_048_576, BOTH, true],
  ['google', 'gemini-2.5-flash-image', 32_000, [], true],
  ['google', 'gemini-9', 128_000, BOTH, false],
  ['a proxy for OpenAI', 'gpt-6-luna', 922_000, BOTH, false],
  ['a proxy for OpenAI', 'gpt-oss-20b', 32_000, [], false],
  ['a local server', 'gpt-6-luna', 32_000, [], false],
  ['an unknown host', 'deepseek-v4-pro', 32_000, [], false],
  ['OpenRouter', 'anthropic/claude-sonnet-5.5', 1_000_000, ['image'], true],
  ['OpenRouter', 'openai/gpt-5', 272_000, ['image'], true],
  ['OpenRouter', 'openrouter/auto', 32_000, [], false],
  ['DeepSeek', 'deepseek-v4-pro', 1_000_000, [], true],
  ['Mistral', 'mistral-large-latest', 32_000, [], true],
  ['Groq', 'openai/gpt-oss-120b', 131_072, [], true],
  ['xAI', 'grok-4', 256_000, [], true],
])(
  'at %s, %s holds %i tokens, takes %j, and has a price: %s',
  (name, model, contextWindow, accepts, isPriced) => {
    const provider = providerAt(name)
    expect(modelFacts(provider, model)).toEqual({ contextWindow, accepts })
    expect(modelPrice(provider, model) !== undefined).toBe(isPriced)
  },
)

test('what the config states of a model comes first, fact by fact', () => {
  const price = { input: 1, output: 2 }
  const provider = providerAt('openai', { 'gpt-6-sol': { accepts: 'image', price } })
  expect(modelFacts(provider, 'gpt-6-sol')).toEqual({ contextWindow: 922_000, accepts: ['image'] })
  expect(modelPrice(provider, 'gpt-6-sol')).toEqual(price)
})

test('a model with no rates is free only if its name says so', () => {
  expect(modelPrice(providerAt('OpenRouter'), 'deepseek/deepseek-r1:free')).toEqual({ input: 0, output: 0 })
  expect(modelPrice(providerAt('google'), 'gemma-4-31b-it')).toBeUndefined()
})

test.each([
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5-20251001'],
  ['arn:aws:bedrock:eu-west-1:1:inference-profile/us-gov.anthropic.claude-opus-4-6-v1', 'claude-opus-4-6'],
  ['claude-3-5-sonnet-v2@20241022', 'claude-3-5-sonnet-20241022'],
  ['global.openai.gpt-5.6-sol', 'gpt-5.6-sol'],
  ['gemini-2.5-pro', 'gemini-2.5-pro'],
])('%s is the vendor’s %s', (model, name) => {
  expect(vendorsNameOf(model)).toBe(name)
})
