import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { validate } from './validation.ts'

const owner = { workspace: 'default', principal: { kind: 'service', name: 'shop', role: 'app' } } as const
const check = (input: ToolDefinition['input'], given: ToolInput) =>
  validate({ name: 'tool', description: '', effect: 'read', input }, given, owner)

test('defaults are filled into a copy', async () => {
  const given = {}
  expect(await check({ properties: { size: { default: 3 } } }, given)).toEqual({
    input: { size: 3 },
    longIntegers: [],
  })
  expect(given).toEqual({})
})

test.each([
  [{ properties: { n: { type: 'number' } } }, { n: '5' }, 'n must be number'],
  [{ required: ['toString'] }, {}, 'toString'],
  [{ additionalProperties: false }, { approved: true }, '"approved"'],
  [{ properties: { to: { format: 'email' } } }, { to: 'nobody' }, 'email'],
  [{ $async: true, required: ['a'] }, {}, "'a'"],
  [
    { $schema: 'http://json-schema.org/draft-07/schema#', properties: { a: { items: [{ enum: [1] }] } } },
    { a: [2] },
    'a.0 must be equal to one of the allowed values ([1])',
  ],
])('%j refuses %j', async (schema, given, mistake) => {
  expect(await check(schema, given)).toEqual({ mistakes: expect.stringContaining(mistake) })
})

test('a broken schema lets nothing through', async () => {
  await expect(check({ properties: { a: { type: 'text' } } }, {})).rejects.toThrow('schema is invalid')
})

test.each([
  [{ properties: { a: { type: 'string', default: null }, b: { default: 2 } } }, {}, { b: 2 }],
  [{ properties: { a: { enum: ['x'], default: '' }, b: { default: 2 } }, required: ['b'] }, {}, { b: 2 }],
  [
    { properties: { 'a/b': { properties: { c: { minimum: 1, default: 0 } } } } },
    { 'a/b': {} },
    { 'a/b': {} },
  ],
  [
    { properties: { a: { default: 1 } }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
    { b: 1 },
    { b: 1 },
  ],
  [{ properties: { price: { multipleOf: 0.01 } } }, { price: 19.99 }, { price: 19.99 }],
  [{ properties: { sku: { pattern: '^sku\\:\\d+$' } } }, { sku: 'sku:1' }, { sku: 'sku:1' }],
])('%j takes %j, with the defaults that fit', async (schema, given, input) => {
  expect(await check(schema, given)).toEqual({ input, longIntegers: [] })
})

test('a default that does not fit excuses no mistake, and is not blamed on the model', async () => {
  const schema = { properties: { a: { type: 'string', default: null }, b: { type: 'string' } } }
  expect(await check(schema, { b: 1 })).toEqual({ mistakes: 'b must be string' })
  expect(await check(schema, { a: null })).toEqual({ mistakes: 'a must be string' })
})

test('a tool that gets its input as JavaScript values is not given an integer that those would round', async () => {
  expect(await check({ properties: { id: { type: 'integer' } } }, { id: '1234567890123456789' })).toEqual({
    mistakes: 'id is too large for this tool, which would round it',
  })
})

test('an integer of any length is held to its bounds', async () => {
  const input = { properties: { id: { type: ['integer', 'null'], maximum: 5 } } }
  const tool = { name: 'tool', description: '', effect: 'read', input, takesLongIntegers: true } as const
  expect(await validate(tool, { id: '9'.repeat(400) }, owner)).toEqual({ mistakes: 'id must be <= 5' })
})
