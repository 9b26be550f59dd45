/** The requests that providers are sent, judged with no network. */
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { allTypes, answerTo, extendsOnWire, objectionsTo, strict } from '../rig/strict-providers.ts'
import { hear, requestFor, resultsFor, user, weather } from './asking.ts'

const models = {
  openai: ['gpt-6-sol', 'gpt-4.1'],
  anthropic: ['claude-fable-5-1', 'claude-opus-4-6', 'claude-haiku-4-5-20251001'],
  google: ['gemini-3.8-flash', 'gemini-2.5-pro'],
  'openai-compatible': ['qwen3'],
  azure: ['gpt-6-sol'],
  vertex: ['gemini-3.8-flash', 'gemini-2.5-pro'],
  'vertex-claude': ['claude-fable-5-1', 'claude-haiku-4-5@20251001'],
  bedrock: [
    'eu.anthropic.claude-fable-5-1',
    'eu.anthropic.claude-haiku-4-5-20251001-v1:0',
    'eu.amazon.nova-pro-v1:0',
    'us.meta.llama3-3-70b-instruct-v1:0',
    'openai.gpt-oss-120b-1:0',
  ],
}

const optional = <T>(...values: T[]) => fc.constantFrom(undefined, ...values)
const text = fc.constantFrom('', ' \n', 'Hello', '🌊 sea', 'cut \ud83c')
const name = fc.constantFrom('weather', '', 'functions.get weather', '1st', 'é'.repeat(200))
const files = fc.array(
  fc.record({
    name: text,
    mediaType: fc.constantFrom('image/png', 'image/gif', 'image/svg+xml', 'application/pdf'),
    data: fc.constantFrom(new Uint8Array(), Uint8Array.of(1, 2, 3)),
  }),
  { maxLength: 2 },
)
const result = fc.record({ text, files, isError: fc.boolean() })
const id = fc.constantFrom('call_0', '', 'functions.a:0', 'a|b c', 'x'.repeat(300))

const step = fc.oneof(
  fc.record({ kind: fc.constant('user'), text, files }),
  fc.record({
    kind: fc.constant('foreign'),
    text,
    calls: fc.array(fc.record({ id, name }), { maxLength: 3 }),
    result,
  }),
  fc.record({
    kind: fc.constant('own'),
    reasoning: optional('Hm.'),
    text: fc.constantFrom('', '\n\n', 'Sure 🌊'),
    names: fc.array(name, { maxLength: 3 }),
    isReplayed: fc.boolean(),
    result,
  }),
)

describe.each(allTypes)('%s', (type) => {
  const frame = fc.record({
    model: fc.constantFrom(...models[type]),
    instructions: text,
    tools: fc.constantFrom([weather], []),
    reasoning: optional('low', 'high'),
    maxOutputTokens: optional(1, 1100, 1400, 64_000),
    temperature: optional(0.5),
    cacheKey: optional('k'.repeat(100)),
  })

  test('has no objection to any prompt, and each extends the last byte for byte', async () => {
    const property = fc.asyncProperty(frame, fc.array(step, { maxLength: 8 }), async (fields, steps) => {
      let request = requestFor(type, [user('Hi')], fields)
      for (const step of steps) {
        let added = [user(step.text, step.files)]
        if (step.kind === 'foreign') {
          const toolCalls = step.calls.map((call) => ({ ...call, arguments: '{"b":1,"a":2}' }))
          const said = { role: 'assistant', text: step.text, toolCalls }
          added = [said, ...resultsFor(said, step.result).reverse()]
        } else if (step.kind === 'own') {
          const said = await answerTo(type, request, { ...step, calls: step.names.map((each) => [each, {}]) })
          added = [
            { ...said, replay: step.isReplayed ? said.replay : undefined },
            ...resultsFor(said, step.result),
          ]
        }
        const next = { ...request, messages: [...request.messages, ...added] }
        expect(objectionsTo(type, next)).toEqual([])
        // The one exception: a prompt that ended with the model's own words was given a nudge.
        const tookNudgesPlace = request.messages.at(-1).role === 'assistant' && step.kind === 'user'
        expect(extendsOnWire(type, request, next)).toBe(!tookNudgesPlace)
        request = next
      }
    })
    await fc.assert(property, { seed: 4, numRuns: 150 })
  })

  test('ignores a replay that does not fit its message', async () => {
    const said = await answerTo(type, requestFor(type, [user('Hi')]), {
      reasoning: 'Hm.',
      calls: [['a'], ['b']],
    })
    const oneCall = { ...said, toolCalls: said.toolCalls.slice(1) }
    for (const odd of [
      oneCall,
      { ...said, replay: 'junk' },
      { ...said, replay: [{ type: 'call', seal: '{' }] },
    ]) {
      const request = requestFor(type, [user('Hi'), odd, ...resultsFor(odd)])
      expect([objectionsTo(type, request), strict[type].replayed(strict[type].wire(request))]).toEqual([
        [],
        [],
      ])
    }
  })
})

describe('the strict rules object', () => {
  async function toolTurn(type) {
    const said = await answerTo(type, requestFor(type, [user('Hi')]), {
      reasoning: 'Hm.',
      calls: [['weather']],
    })
    return requestFor(type, [user('Hi'), said, ...resultsFor(said)])
  }

  test.each([
    ['anthropic', { instructions: 'It is noon.' }, /bound to a different conversation/],
    ['anthropic', { tools: [{ ...weather, name: 'other' }] }, /bound to a different conversation/],
    ['google', { model: 'gemini-3.7-flash' }, /Corrupted thought signature/],
    ['openai', { model: 'gpt-6-luna' }, /could not be verified/],
  ])('when %s gets a replay after a change of %o', async (type, change, objection) => {
    expect(objectionsTo(type, { ...(await toolTurn(type)), ...change }).join()).toMatch(objection)
  })

  test.each([
    [
      'anthropic',
      (body) => body.messages[2].content.splice(0, 1, { type: 'text', text: 'x' }),
      /needs one tool_result/,
    ],
    ['google', (body) => delete body.contents[1].parts[0].thoughtSignature, /missing a thought_signature/],
    ['google', (body) => body.contents[2].parts.splice(0, 1, { text: 'x' }), /must match the function calls/],
    ['openai', (body) => body.input.splice(1, 1), /lacks its reasoning item/],
    ['openai', (body) => body.input.pop(), /No tool output/],
    ['openai-compatible', (body) => body.messages.splice(2, 1), /must answer a preceding call/],
  ])('when a request to %s is damaged (%#)', async (type, damage, objection) => {
    const body = strict[type].wire(await toolTurn(type))
    damage(body)
    expect([...strict[type].objections(body)].join()).toMatch(objection)
  })
})

describe('settings', () => {
  const sent = (type, fields, messages = [user('Hi')]) =>
    strict[type].wire(requestFor(type, messages, fields))
  const adaptive = { type: 'adaptive', display: 'summarized' }

  test.each([
    ['openai', 'gpt-6-sol', { reasoning: { effort: 'low', summary: 'auto' } }],
    ['anthropic', 'claude-opus-4-6', { thinking: adaptive, output_config: { effort: 'low' } }],
    [
      'anthropic',
      'claude-haiku-4-5',
      { thinking: { type: 'enabled', budget_tokens: 2000 }, max_tokens: 64_000 },
    ],
    ['google', 'gemini-flash-latest', { generationConfig: { thinkingConfig: { thinkingLevel: 'LOW' } } }],
    ['google', 'gemini-2.5-pro', { generationConfig: { thinkingConfig: { thinkingBudget: 2000 } } }],
    ['openai-compatible', 'qwen3', { reasoning_effort: 'low' }],
  ])('%s is asked for reasoning as %s takes it', (type, model, expected) => {
    expect(sent(type, { model, reasoning: 'low' })).toMatchObject(expected)
  })

  test.each([
    ['claude-sonnet-5-5', 64_000],
    ['claude-opus-4-6', 64_000],
    ['claude-opus-4-1-20250805', 16_000],
    ['claude-sonnet-4-20250514', 16_000],
    ['claude-3-5-haiku-latest', 8192],
    ['claude-3-haiku-20240307', 4096],
    ['qwen3', 16_000],
  ])('with no limit set, Anthropic’s API lets %s write %i tokens', (model, tokens) => {
    expect(sent('anthropic', { model }).max_tokens).toBe(tokens)
  })

  test('a model that reasons unasked is asked to show it, so that it is not taken for silent', () => {
    expect(sent('openai', {}).reasoning).toEqual({ summary: 'auto' })
    expect(sent('anthropic', {}).thinking).toEqual(adaptive)
    expect(sent('google', {}).generationConfig.thinkingConfig).toEqual({ includeThoughts: true })
  })

  test('a cache key marks Anthropic’s instructions and the ends of this request and the last', () => {
    const said = { role: 'assistant', text: 'Yes', toolCalls: [] }
    const messages = [user('a'), said, user('b'), said, user('c'), user('d')]
    const marked = ({ system, messages }) =>
      [...system, ...messages.flatMap(({ content }) => content)].flatMap((b) =>
        b.cache_control ? b.text : [],
      )
    expect(marked(sent('anthropic', { cacheKey: 'k' }, messages))).toEqual(['You help.', 'b', 'd'])
    expect(marked(sent('anthropic', {}, messages))).toEqual([])
  })

  test('OpenAI gets one cache key for each that it is given', () => {
    const [a, again, b, none] = ['a', 'a', 'b', undefined].map(
      (cacheKey) => sent('openai', { cacheKey }).prompt_cache_key,
    )
    expect([again, none]).toEqual([a, undefined])
    expect(b).not.toBe(a)
  })

  test('Anthropic gets thinking, text and calls back in the order that it gave them', async () => {
    const given = [
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'text', text: 'First 🌊' },
      { type: 'tool_use', id: 'toolu_1', name: 'weather', input: { city: 'Faro' } },
      { type: 'thinking', thinking: '', signature: 'signed' },
      { type: 'text', text: 'Second' },
    ]
    async function* events() {
      yield* given.map((content_block, index) => ({ type: 'content_block_start', index, content_block }))
      yield { type: 'message_delta', delta: { stop_reason: 'tool_use' } }
    }
    const { message } = await hear(strict.anthropic.read(events()))
    expect(sent('anthropic', {}, [user('Hi'), message, ...resultsFor(message)]).messages[1].content).toEqual(
      given,
    )
  })
})
