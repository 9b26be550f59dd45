import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { openSource } from './opened.ts'
import { here } from './peers.ts'
import { startRawMcpServer } from './raw-server.ts'

const ID = '1234567890123456789'
const UNCHECKED = ['code: pattern "(?i)^ab"', 'screen: $ref "#/$defs/Screen"']

const [raw, service] = [
  await startRawMcpServer(),
  await startToolServer((request) => request.answer(request.body)),
]
afterAll(() => Promise.all([raw.close(), service.close()]))
raw.tools = [
  {
    name: 'find',
    inputSchema: {
      $schema: 'http://json-schema.org/draft-04/schema#',
      type: 'object',
      properties: {
        note: { type: 'string', default: null },
        sku: { type: 'string', pattern: '^sku\\:\\d+$', required: true },
        price: { type: 'number', minimum: 0, exclusiveMinimum: true },
        tag: { nullable: true },
        code: { type: 'string', pattern: '(?i)^ab' },
        screen: { $ref: '#/$defs/Screen' },
      },
    },
    outputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/Gone' } }, required: ['a'] },
  },
  {
    name: 'pay',
    inputSchema: {
      properties: {
        id: { type: 'integer', minimum: 1 },
        amount: { type: 'integer' },
        card: { type: 'object', properties: { number: { type: 'string', sensitive: true } } },
      },
    },
  },
]
const stdio = { command: process.execPath, args: [here('raw-stdio-server.js')] }
const over = (gt: number) => ({ tool: 'shop_pay', when: { input: { amount: { gt } } } })
const config = {
  agents: {
    helper: { tools: { allow: ['shop_*', 'piped_*', 'lookup'], ask: [over(100)], deny: [over(1000)] } },
  },
  tools: { lookup: service.tool('lookup', { input: { properties: { id: { type: 'integer' } } } }) },
  mcpServers: { shop: { url: raw.url }, shop_admin: { url: raw.url }, piped: stdio },
}
const rig = useNode(eitherDatabase, config)

async function replyTo(
  tool: string,
  input: object | string,
  result = '{"content":[{"type":"text","text":"done"}]}',
) {
  raw.result = result
  return (await rig.api.ask(plan(rig.model, [[tool, input]]))).reply
}
const lastArguments = () => JSON.parse(raw.calls.at(-1)).params.arguments

test('a valid call goes through a schema of mixed dialects, and what can be checked still is', async () => {
  const input = { sku: 'sku:1', price: 1, tag: null, code: 'AB', screen: { any: 'thing' } }
  expect(await replyTo('shop_find', input, '{"structuredContent":{"b":1}}')).toBe('{"b":1}')
  expect(lastArguments()).toEqual(input)
  expect(await replyTo('shop_find', { sku: 'sku1', price: 0 })).toMatch(/sku must match.*price must be > 0/)
  expect(await replyTo('shop_find', {})).toContain("required property 'sku'")
})

test('what is left to the server is in the log, the agent’s tools and the doctor’s findings', async () => {
  const tool = await until('the tool is reported', async () =>
    (await rig.api.ok('GET', '/agents/helper')).tools?.find(({ name }) => name === 'shop_find'),
  )
  expect(tool.unchecked).toEqual(UNCHECKED)
  const sentence = `Only the server checks these parts of its tools’ schemas: shop_find (${UNCHECKED.join('; ')}).`
  expect(rig.logs.filter((line) => JSON.parse(line).msg === `mcpServers.shop: ${sentence}`)).toHaveLength(1)
  const env = { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN }
  expect((await run(['agents', 'show', 'helper'], { env })).stdout).toContain(UNCHECKED[0])

  const file = join(scratchFolder(), 'turnkeep.json')
  const agents = { helper: { model: 'demo/scripted', tools: { allow: 'shop_*' } } }
  writeFileSync(
    file,
    JSON.stringify({ providers: { demo: { type: 'demo' } }, agents, mcpServers: { shop: { url: raw.url } } }),
  )
  const { stdout } = await run(['doctor', '--config', file, '--json'], {
    env: { TURNKEEP_URL: 'http://127.0.0.1:1' },
  })
  expect(stdout).toContain(JSON.stringify(sentence))
})

test('a wrapped argument is stored, decided, shown, approved and run as one value', async () => {
  const written = JSON.stringify(JSON.stringify({ amount: '250', card: '{"number":"4111111111111111"}' }))
  raw.result = '{"content":[]}'
  const receipt = await rig.api.send(plan(rig.model, [['shop_pay', written]]))
  const approval = await approvalOf(rig.api, receipt)
  const shown = { amount: 250, card: { number: '[redacted]' } }
  expect(approval.input).toEqual(shown)
  await decide(rig.api, approval, 'approve')
  await ended(rig.api, receipt)
  expect(lastArguments()).toEqual({ amount: 250, card: { number: '4111111111111111' } })
  expect((await actionsOf(rig.api, receipt))[0].input).toEqual(shown)
  const { data } = (await rig.api.events(receipt)).find(({ type }) => type === 'model.response')
  expect(JSON.parse(data.toolCalls[0].arguments)).toEqual(shown)

  expect(await replyTo('shop_pay', { amount: '25' })).toBe('done')
  for (const amount of ['2500', ID])
    expect(await replyTo('shop_pay', { amount })).toContain('policy does not allow')
})

test('a 19-digit integer goes out and comes back with its digits, on each kind of connection', async () => {
  const result = `{"content":[{"type":"text","text":"{\\"id\\":1234567890123456800}"}],"structuredContent":{"id":${ID}}}`
  expect(await replyTo('shop_pay', `{"id":${ID},"amount":1}`, result)).toBe(
    `{"id":1234567890123456800}\n{"id":${ID}}`,
  )
  expect(raw.calls.at(-1)).toContain(`"id":${ID}`)
  expect(await replyTo('piped_echo', { id: ID })).toContain(`"arguments":{"id":${ID}}`)
  expect(await replyTo('lookup', `{"id":${ID}}`)).toBe(`{"id":${ID}}`)
  expect(await replyTo('shop_pay', { id: `-${ID}`, amount: 1 })).toContain('id must be >= 1')
})

test.each([0, 200_000])(
  'structured content keeps every digit beside %i other characters, and is given once',
  async (size) => {
    const json = `{"id":${ID},"rate":0.12345678901234567891,"huge":1e400,"text":"${ID} \\" ${'a'.repeat(size)}"}`
    const source = await openSource({ shop: { url: raw.url } })
    onTestFinished(source.close)
    for (const content of [[], [{ type: 'text', text: json }]]) {
      raw.result = `{"content":${JSON.stringify(content)},"structuredContent":${json}}`
      expect(await source.text('shop_pay')).toBe(json)
    }
  },
)

test('a rule for one server grants no tool of a server whose name only starts the same', async () => {
  expect(await replyTo('shop_admin_pay', { amount: 1 })).toContain('You have no tool named')
  const explained = await rig.api.ok('POST', '/policy/explain', {
    agent: 'helper',
    tool: 'shop_admin_pay',
    input: {},
  })
  expect(explained.verdict).toBe('deny')
  expect(rig.logs.join()).toContain('shop_* does not grant the tools of shop_admin')
})

test('a flood of tiny lines fills no log, and the answer after it arrives though the server exits', async () => {
  const source = await openSource({ piped: { ...stdio, logStderr: true } })
  onTestFinished(source.close)
  await source.tools()
  const text = await source.text('piped_echo', { lines: 60_000, exit: true })
  expect(text).toContain('"lines":60000')
  expect(source.logs.join()).toContain('prints too much')
  expect(source.logs.length).toBeLessThan(20_000)
})
