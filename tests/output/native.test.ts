/** A provider's own structured output, through whole nodes and the real SDKs. */
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import { requestFor, user } from '../models/asking.ts'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { objectionsTo, strict } from '../rig/strict-providers.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'

const nativeSchemaIn = {
  openai: (body) => body.text?.format.schema,
  anthropic: (body) => body.output_config?.format?.schema,
  google: (body) => body.generationConfig.responseJsonSchema,
  'openai-compatible': (body) => body.response_format?.json_schema?.schema,
}
const types = Object.keys(nativeSchemaIn)
const schemaWith = (name: string, property: object = { type: 'integer', minimum: 18 }) => ({
  type: 'object',
  properties: { [name]: property, note: { type: 'string' } },
  required: [name],
})

let server: StrictServer
let node: Awaited<ReturnType<typeof startInProcess>>
beforeAll(async () => {
  server = await startStrictServer()
  const providers = Object.fromEntries(types.map((type) => [type, { type, baseUrl: server.baseUrl }]))
  const agents = Object.fromEntries(types.map((type) => [type, { model: `${type}/${strict[type].model}` }]))
  node = await startInProcess(await newDatabase(eitherDatabase), { providers, agents })
})
afterEach(() => expect(server.objections.splice(0)).toEqual([]))
afterAll(() => node.stop().then(server.close))

describe.each(types)('%s', (type) => {
  /** Gives the turn's output, and the native schema of each request. */
  async function ask(outputSchema: object, script) {
    server.calls.length = 0
    server.fallback(script)
    const { output, error } = await node.api.ask('How old?', { agent: type, outputSchema })
    return { output, error, sent: server.calls.map(({ body }) => nativeSchemaIn[type](body)) }
  }

  test('is given the shape, and its reply is still checked against the whole schema', async () => {
    const replies = ['{"age":3}', '{"age":36}']
    const native = { ...schemaWith('age', { type: 'integer' }), additionalProperties: false }
    expect(await ask(schemaWith('age'), (call) => call.reply(replies.shift()))).toMatchObject({
      output: { age: 36 },
      sent: [native, native],
    })
  })

  test('is given no schema that has no native form', async () => {
    const asked = await ask(schemaWith('map', { type: 'object' }), (call) => call.reply('{"map":{"a":1}}'))
    expect(asked).toMatchObject({ output: { map: { a: 1 } }, sent: [undefined] })
  })

  test.each([400, 500])(
    'that answers a schema with %i is asked without it, then and later',
    async (status) => {
      const name = `age${status}`
      const script = (call) =>
        nativeSchemaIn[type](call.body) ? call.refuse(status, 'Too complex') : call.reply(`{"${name}":36}`)
      const output = { [name]: 36 }
      expect(await ask(schemaWith(name), script)).toMatchObject({
        output,
        sent: [expect.anything(), undefined],
      })
      expect(await ask(schemaWith(name), script)).toMatchObject({ output, sent: [undefined] })
    },
  )

  test('that writes only blanks under a schema is asked without it', async () => {
    const script = (call) => call.reply(nativeSchemaIn[type](call.body) ? '\n\n' : '{"years":36}')
    expect(await ask(schemaWith('years'), script)).toMatchObject({ output: { years: 36 } })
  })

  test('keeps getting a schema that was not why it refused', async () => {
    const outputSchema = schemaWith('count')
    expect((await ask(outputSchema, (call) => call.refuse(400))).error.code).toBe('model_rejected')
    expect((await ask(outputSchema, (call) => call.reply('{"count":36}'))).sent).toEqual([expect.anything()])
  })
})

test.each([
  ['openai', 'gpt-6-sol', true],
  ['anthropic', 'claude-fable-5-1', true],
  ['anthropic', 'claude-haiku-4-5-20251001', true],
  ['anthropic', 'claude-sonnet-4-20250514', false],
  ['google', 'gemini-3.8-flash', true],
  ['google', 'gemini-2.5-pro', false],
  ['openai-compatible', 'qwen3', false],
])('%s with %s is given a schema beside tools: %s', (type, model, isNative) => {
  const request = requestFor(type, [user('JSON')], { model, outputSchema: schemaWith('age') })
  expect(objectionsTo(type, request)).toEqual([])
  expect(nativeSchemaIn[type](strict[type].wire(request)) !== undefined).toBe(isNative)
})

test('Claude keeps its effort beside a schema', () => {
  const request = requestFor('anthropic', [user('JSON')], {
    reasoning: 'low',
    outputSchema: schemaWith('age'),
  })
  expect(Object.keys(strict.anthropic.wire(request).output_config)).toEqual(['effort', 'format'])
})
