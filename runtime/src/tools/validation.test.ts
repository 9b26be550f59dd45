import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { validate } from './validation.ts'

const owner = { workspace: 'default', principal: { kind: 'service', name: 'shop', role: 'app' } } as const
const check = (input: ToolDefinition['input'], given: ToolInput) =>
  validate({ name: 'tool', description: '', effect: 'read', input }, given, owner)

test('defaults are filled into a copy', async () => {
  const given = {}
  expect(await check({ properties: { size: { default: 3 } } }, given)).toEqual({ input: { size: 3 } })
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
