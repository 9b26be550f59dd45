/** Costs from the catalogue. These configs name the vendors' own addresses, and nothing here opens a provider. */
import { calcPrice, waitForUpdate } from '@pydantic/genai-prices'
import { priceOf } from '@turnkeep/contracts'
import { afterEach, expect, test, vi } from 'vitest'
import { checkConfig } from '../../cli/src/config/check.ts'
import { allowedOutputTokens, costOf, worstCaseCost } from '../../gateway/src/features/budgets/caps.ts'

afterEach(() => void vi.useRealTimers())

const check = (provider: object, model: string, budget = {}) =>
  checkConfig({ providers: { p: provider }, agents: { a: { model: `p/${model}`, budget } } })
const configOf = async (provider: object, model: string) => (await check(provider, model)).value

const compatible = (baseUrl: string) => ({ type: 'openai-compatible', baseUrl })
const openAi = { type: 'openai', apiKey: 'k' }

test.each([
  ['openai', openAi],
  ['anthropic', { type: 'anthropic', apiKey: 'k' }],
  ['google', { type: 'google', apiKey: 'k' }],
  ['openrouter', compatible('https://openrouter.ai/api/v1')],
  ['x-ai', compatible('https://api.x.ai/v1')],
])(
  'a call to any model of %s costs what the catalogue’s own arithmetic says',
  async (providerId, provider) => {
    vi.useFakeTimers({ toFake: ['Date'] })
    const config = await configOf(provider, 'any')
    const { models } = (await waitForUpdate()).find(({ id }) => id === providerId)
    const priced = models.filter(({ id }) => priceOf(config, `p/${id}`))
    expect(priced.length).toBeGreaterThan(models.length / 2)
    for (const { id } of priced) {
      for (const input of [1000, 200_000, 200_001, 272_001]) {
        const theirs = {
          input_tokens: input,
          output_tokens: 70,
          cache_read_tokens: 300,
          cache_write_tokens: 200,
        }
        const ours = { inputTokens: input, outputTokens: 70, cacheReadTokens: 300, cacheWriteTokens: 200 }
        const { total_price } = calcPrice(theirs, id, { providerId })
        expect(costOf(priceOf(config, `p/${id}`), ours), `${id} at ${input}`).toBeCloseTo(total_price, 9)
      }
    }
  },
)

test('a price that depends on the time of day follows the clock', async () => {
  const config = await configOf(compatible('https://api.deepseek.com'), 'deepseek-chat')
  const rateAt = (time: string) => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(`2026-01-05T${time}Z`) })
    return priceOf(config, 'p/deepseek-chat').output
  }
  expect([rateAt('16:29:59'), rateAt('16:30:00')]).toEqual([1.1, 0.55])
})

test('a long prompt is reserved, and its output is limited, at the rates of its tier', () => {
  const price = { input: 1, output: 10, tiers: [{ above: 1000, input: 2, output: 20, cacheWrite: 4 }] }
  expect(worstCaseCost(price, { inputTokens: 1000, outputTokens: 100 })).toBe(0.002)
  expect(worstCaseCost(price, { inputTokens: 2000, outputTokens: 100 })).toBe(0.01)
  const wanted = { inputTokens: 250_000, outputTokens: 1_000_000 }
  expect(allowedOutputTokens({ cost: 2 }, { tokens: 0, cost: 0 }, wanted, price)).toBe(50_000)
})

test('a cap on cost takes the catalogue’s price, and is refused for a model that has none', async () => {
  const budget = { costPerDay: 5 }
  expect((await check(openAi, 'gpt-6-sol', budget)).value.agents.a.contextWindow).toBe(922_000)
  for (const [provider, model] of [
    [openAi, 'gpt-9'],
    [{ ...openAi, baseUrl: 'http://127.0.0.1:1' }, 'gpt-6-sol'],
    [compatible('http://127.0.0.1:1/v1'), 'gpt-6-sol'],
  ]) {
    expect((await check(provider, model, budget)).mistakes).toMatchObject([
      { message: expect.stringContaining('needs a price') },
    ])
  }
})
