import { expect, test } from 'vitest'
import { modelFacts } from './known-models.ts'
import { ProviderConfig } from './providers.ts'

const factsOf = (type: string, model: string, models = {}) =>
  modelFacts(ProviderConfig.parse({ type, baseUrl: 'http://127.0.0.1:1', models }), model)

test.each([
  ['openai', 'gpt-6-luna', 922_000, true],
  ['openai', 'gpt-5.2-chat-latest', 128_000, true],
  ['openai', 'gpt-4-0613', 8192, false],
  ['openai', 'gpt-9', 128_000, true],
  ['anthropic', 'claude-sonnet-5-5', 1_000_000, true],
  ['anthropic', 'claude-opus-9', 200_000, true],
  ['google', 'gemini-flash-latest', 1_048_576, true],
  ['google', 'gemini-9', 128_000, true],
  ['anthropic', 'qwen3', 32_000, false],
  ['openai-compatible', 'gpt-6-luna', 32_000, false],
])('at %s, %s holds %i tokens', (type, model, contextWindow, takesFiles) => {
  expect(factsOf(type, model)).toEqual({ contextWindow, accepts: takesFiles ? ['image', 'pdf'] : [] })
})

test('what the config states of a model comes first, fact by fact', () => {
  const facts = factsOf('openai', 'gpt-4o', { 'gpt-4o': { accepts: 'image' } })
  expect(facts).toEqual({ contextWindow: 128_000, accepts: ['image'] })
})
