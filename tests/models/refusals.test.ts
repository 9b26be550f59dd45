/** Whatever a provider refuses, and in whatever words, the conversation goes on and operators learn why. */
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { isSummary, type ModelCall } from '../rig/model-server.ts'

const KEY = 'the-providers-own-key'
const names = [
  'quoted',
  'unknown',
  'perMinute',
  'compact',
  'malformed',
  'poisoned',
  'filtered',
  'large',
  'small',
  'key',
  'quota',
  'failing',
  'recall',
  'full',
  'summary',
  'firewall',
  'moderated',
  'named',
  'unnamed',
  'echo',
]
const rig = useNode(eitherDatabase, () => ({
  provider: { apiKey: KEY, retries: 0, models: { small: { contextWindow: 4000 } } },
  agents: {
    ...Object.fromEntries(names.map((name) => [name, { model: `local/${name}` }])),
    large: { model: 'local/large', fallbacks: ['local/small'] },
    key: { model: 'local/key', fallbacks: ['local/small'] },
    filtered: { model: 'local/filtered', tools: { allow: ['demo_refund'] } },
    full: { model: 'local/full', contextWindow: 8000 },
    passage: { model: 'local/passage', knowledge: ['grim'] },
    warm: { model: 'local/warm', temperature: 1 },
    recall: { model: 'local/recall', knowledge: ['manual'] },
  },
}))

const sizeOf = ({ raw }: ModelCall) => JSON.stringify(raw.messages).length
const words = (count: number) => 'word '.repeat(count)

/** Gives the calls that were refused. `refuse` is falsy for a call that passes. */
function refusing(
  refuse: (call: ModelCall) => Parameters<ModelCall['refuse']> | false,
  answer = (call) => call.reply('Yes.'),
) {
  const refused: ModelCall[] = []
  function handle(call: ModelCall) {
    const refusal = refuse(call)
    if (!refusal) return isSummary(call) ? call.reply('A summary.') : answer(call)
    refused.push(call)
    call.refuse(...refusal)
  }
  rig.model.otherwise(handle)
  rig.model.summariseWith(handle)
  return refused
}

const eventsOf = async (receipt, type: string) =>
  (await rig.api.events(receipt)).filter((event) => event.type === type).map(({ data }) => data)
const settle = async (text: string, options) => rig.api.settled(await rig.api.send(text, options))
const alertsOf = async (name: string) =>
  (await rig.api.ok('GET', '/alerts')).items.filter(({ target }) => target === `local/${name}`)

test('operators get the provider’s message, code and request id, with no key and nothing of the prompt', async () => {
  const message = `Unknown field 'x' for ${KEY} (sk-proj-****abcd) in "my salary is 91,000 a year, keep it quiet".${' And more.'.repeat(500)}`
  refusing(() => [400, { message, code: 'unknown_field' }, { 'x-request-id': 'req_42' }])
  const turn = await settle('Note: my salary is 91,000 a year, keep it quiet please', { agent: 'quoted' })
  expect(turn.error).toEqual({ code: 'model_rejected', detail: 'The model’s provider rejected the request.' })
  const [{ detail }] = await eventsOf(turn, 'diagnostic')
  expect(detail).toContain(`“Unknown field 'x' for [redacted] ([redacted]) in "[from the prompt]". And more.`)
  expect(detail).toMatch(/…” \(code unknown_field, request id req_42\)\.$/)
  expect(detail.length).toBeLessThan(800)
  await expect.poll(() => rig.logs.join()).toContain('req_42')
  expect(rig.logs.join()).not.toMatch(/salary|providers-own-key/)
})

const perMinute =
  'Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 5000, Requested 6012.'
test.each([
  ['unknown', [400, { message: 'Die Eingabe sprengt den Rahmen.' }], 3],
  ['perMinute', [429, { message: perMinute, code: 'rate_limit_exceeded' }], 1],
])(
  'an overflow (%s) is met with a smaller prompt, and other conversations keep under the limit',
  async (agent, refusal, count) => {
    const refused = refusing((call) => sizeOf(call) > 15_000 && refusal)
    for (const thread of ['first', 'second'])
      for (let turns = 0; turns < 9; turns++)
        expect((await rig.api.ask(words(500), { agent, thread })).reply).toBe('Yes.')
    expect(refused).toHaveLength(count)
  },
)

test('/compact gets past an overflow in unknown words', async () => {
  refusing(() => false)
  for (let turns = 0; turns < 3; turns++) await rig.api.ask(words(2000), { agent: 'compact', thread: 't' })
  refusing((call) => sizeOf(call) > 6000 && [400, { message: 'Nope.' }])
  expect((await rig.api.ask('/compact', { agent: 'compact', thread: 't' })).reply).toMatch(/now a summary/)
})

test('a request that is malformed whatever its history fails fast, and the history stays whole', async () => {
  const options = { agent: 'malformed', thread: 't' }
  refusing(() => false)
  await rig.api.ask(words(2000), options)
  const refused = refusing(() => [400, { message: 'Invalid schema for function.' }])
  const turn = await settle('Hello', options)
  expect([turn.error.code, refused.length]).toEqual(['model_rejected', 2])
  expect(await eventsOf(turn, 'state.checkpoint')).toEqual([])
  const missing = refusing(() => [404, { message: 'No such model.' }])
  await settle('Hello', options)
  expect(missing).toHaveLength(1)
})

test('a refusal that does not come again costs no history', async () => {
  const options = { agent: 'malformed', thread: 'once' }
  refusing(() => false)
  await rig.api.ask('Hello', options)
  const refused = refusing(() => refused.length === 0 && [400])
  const turn = await rig.api.ask('Again', options)
  expect([turn.reply, await eventsOf(turn, 'state.checkpoint')]).toEqual(['Yes.', []])
})

test('history that is refused for what it says is given up, and no limit is learned from it', async () => {
  const options = { agent: 'poisoned', thread: 't' }
  refusing(
    () => false,
    (call) => call.reply(call.unanswered.includes('Say it') ? '<|endoftext|>' : 'Yes.'),
  )
  await rig.api.ask(words(1500), options)
  await rig.api.ask('Say it', options)
  refusing(({ raw }) => JSON.stringify(raw).includes('<|endoftext|>') && [400, { message: 'Bad token.' }])
  const turn = await rig.api.ask('Go on', options)
  expect(turn.reply).toBe('Yes.')
  const [checkpoint] = await eventsOf(turn, 'state.checkpoint')
  expect(checkpoint).toMatchObject({
    reason: 'refused',
    summary: expect.stringMatching(/^A summary.\n\[Some messages/),
  })
  expect(await eventsOf(turn, 'notice')).toMatchObject([{ code: 'history_refused' }])

  for (let turns = 0; turns < 3; turns++) await rig.api.ask(words(1500), { ...options, thread: 'other' })
  expect(sizeOf(rig.model.calls.at(-1))).toBeGreaterThan(22_000)
})

const holds = (text: string) => (call: ModelCall) => JSON.stringify(call.raw).includes(text)
const filtered: Parameters<ModelCall['refuse']> = [400, { message: 'Filtered.', code: 'content_filter' }]

test('a refused passage costs no history', async () => {
  const options = { agent: 'passage', thread: 't' }
  refusing((call) => holds('GRIM-5')(call) && [400, { message: 'No.' }])
  await rig.api.ask('Hello', options)
  await rig.api.ok('POST', '/knowledge/documents', { collection: 'grim', name: 'a.md', text: 'Toner GRIM-5' })
  const turn = await settle('Toner?', options)
  expect([turn.error.code, await eventsOf(turn, 'state.checkpoint')]).toEqual(['model_rejected', []])
})

test('a message that only the summariser is refused for is left out alone, and compaction goes on', async () => {
  const options = { agent: 'full', thread: 't' }
  const refused = refusing((call) => isSummary(call) && holds('GRIM-2')(call) && filtered)
  const earlier = rig.model.calls.length
  let turn: Awaited<ReturnType<typeof rig.api.ask>>
  for (const name of ['first', 'GRIM-2', 'third', 'fourth', 'fifth', 'sixth', 'seventh', 'eighth']) {
    turn = await rig.api.ask(`${name} ${words(600)}`, options)
    expect(turn.reply).toBe('Yes.')
  }
  expect(await eventsOf(turn, 'notice')).toMatchObject([{ code: 'history_refused' }])
  const summarised = rig.model.calls
    .slice(earlier)
    .filter((call) => isSummary(call) && !refused.includes(call))
  expect(['first', 'third'].map((name) => summarised.some(holds(`User: ${name}`)))).toEqual([true, true])
})

test('a summary that is refused is given up', async () => {
  const options = { agent: 'summary', thread: 't' }
  refusing(() => false)
  await rig.api.ask('Hello', options)
  await rig.api.ask('/compact', options)
  refusing((call) => holds('A summary.')(call) && [400, { message: 'No.' }])
  const turn = await rig.api.ask('Go on', options)
  expect([turn.reply, await eventsOf(turn, 'notice')]).toMatchObject(['Yes.', [{ code: 'history_refused' }]])
})

test('a message that a firewall answers with 403 fails its own turn only', async () => {
  const options = { agent: 'firewall', thread: 't' }
  refusing((call) => holds('DROP TABLE')(call) && [403, { message: 'Request blocked.' }])
  await settle('What does DROP TABLE do?', options)
  expect((await rig.api.ask('Hello', options)).reply).toBe('Yes.')
})

test('moderation’s 403 is no refused key', async () => {
  refusing(() => [403, { message: 'This model requires moderation. Your input was flagged for "violence".' }])
  expect((await settle('Hello', { agent: 'moderated' })).error.code).toBe('model_refused')
  expect(await alertsOf('moderated')).toEqual([])
})

test.each([
  ['named', 'The maximum context length is 4000 tokens.'],
  ['unnamed', 'Die Eingabe sprengt den Rahmen.'],
])('a client’s own history is fitted to a window that turns out smaller (%s)', async (model, message) => {
  refusing((call) => sizeOf(call) > 12_000 && [400, { message }])
  const history = Array.from({ length: 30 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `${index}: ${words(200)}`,
  }))
  const messages = [{ role: 'system', content: 'Be kind.' }, ...history, { role: 'user', content: 'Now' }]
  const client = new OpenAI({ baseURL: `${rig.api.url}/v1`, apiKey: rig.api.token })
  const { data, response } = await client.chat.completions
    .create({ model, messages: messages as never })
    .withResponse()
  expect(data.choices[0].message.content).toBe('Yes.')
  const { items: calls } = await rig.api.ok('GET', `/turns/${response.headers.get('x-turn-id')}/calls`)
  expect(calls.some(({ report }) => report.shortened)).toBe(true)
  const seen = ['Be kind.', 'left out', '29: word', '"0: word'].map((text) =>
    holds(text)(rig.model.calls.at(-1)),
  )
  expect(seen).toEqual([true, true, true, false])
})

test('an echo of the prompt is masked when it is escaped, or has short lines', async () => {
  const text = 'name: "Zoë"\npin: 4821\npay: 91000\nunit: B7\nok'
  const escaped = JSON.stringify(text).replace('ë', '\\u00eb')
  refusing(() => [400, { message: `Bad input: ${escaped}, that is ${text}` }])
  const [{ detail }] = await eventsOf(await settle(text, { agent: 'echo' }), 'diagnostic')
  expect(detail).toContain('Bad input: "[from the prompt]", that is')
  expect(detail).not.toMatch(/Zo|4821|91000/)
})

test('a step that sets off a content filter fails its own turn only', async () => {
  const options = { agent: 'filtered', thread: 't' }
  refusing(
    ({ raw }) =>
      JSON.stringify(raw).includes('GRIM-1') && [400, { message: 'Filtered.', code: 'content_filter' }],
    (call) =>
      call.unanswered.includes('Refund')
        ? call.callTools(['demo_refund', { order: 'GRIM-1', amount: 5 }])
        : call.reply('Yes.'),
  )
  expect((await settle('Refund', options)).error.code).toBe('model_refused')
  expect((await rig.api.ask('Hello', options)).reply).toBe('Yes.')
})

test('a fallback gets a prompt that fits its own window', async () => {
  const options = { agent: 'large', thread: 't' }
  refusing(() => false)
  for (let turns = 0; turns < 5; turns++) await rig.api.ask(words(1000), options)
  refusing(({ body }) => body.model === 'large' && [503])
  expect((await rig.api.ask('Hello', options)).reply).toBe('Yes.')
  const sizes = rig.model.calls.filter(({ body }) => body.model === 'small').map(sizeOf)
  expect(Math.max(...sizes)).toBeLessThan(4000 * 3)
})

test('less is recalled for a window that turns out to be small', async () => {
  const text = Array.from({ length: 12 }, (_, part) => `# Part ${part}\n\nPrinters ${words(250)}`).join(
    '\n\n',
  )
  await rig.api.ok('POST', '/knowledge/documents', { collection: 'manual', name: 'printers.md', text })
  const refused = refusing(
    (call) => sizeOf(call) > 1200 && [400, { message: 'The maximum context length is 1500 tokens.' }],
  )
  expect((await rig.api.ask('Printers?', { agent: 'recall' })).reply).toBe('Yes.')
  expect(refused).toHaveLength(1)
})

test('a refused key raises an alert although a fallback answers', async () => {
  refusing(({ body }) => body.model === 'key' && [401, { message: 'Incorrect API key provided.' }])
  await rig.api.ask('Hello', { agent: 'key' })
  expect(await alertsOf('key')).toMatchObject([
    { kind: 'model', detail: expect.stringMatching(/refuses this server’s key.*Incorrect API key/) },
  ])
})

test('a spend cap raises an alert, which the next answer closes', async () => {
  refusing(() => [400, { message: 'You have reached your specified API usage limits.' }])
  expect((await settle('Hello', { agent: 'quota' })).error.code).toBe('model_rate_limited')
  expect(await alertsOf('quota')).toMatchObject([
    { detail: expect.stringMatching(/quota or credit is used up/) },
  ])
  refusing(() => false)
  await rig.api.ask('Hello', { agent: 'quota' })
  expect(await alertsOf('quota')).toEqual([])
})

test('the third failed turn in a row raises an alert', async () => {
  refusing(() => [503])
  const counts = []
  for (const thread of ['a', 'b', 'c']) {
    await settle('Hello', { agent: 'failing', thread })
    counts.push((await alertsOf('failing')).length)
  }
  expect(counts).toEqual([0, 0, 1])
})

test('a setting that the server refuses is left out, and operators are told once', async () => {
  refusing(({ raw }) => 'temperature' in raw && [400, { message: 'Unsupported parameter: temperature' }])
  await rig.api.ask('Hello', { agent: 'warm', thread: 't' })
  const turn = await rig.api.ask('Again', { agent: 'warm', thread: 't' })
  expect(await eventsOf(turn, 'diagnostic')).toEqual([
    { code: 'request_adapted', detail: expect.stringContaining('noTemperature') },
  ])
})
