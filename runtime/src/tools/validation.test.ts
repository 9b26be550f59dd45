import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { validate } from './validation.ts'

const check = (input: ToolDefinition['input'], given: ToolInput) =>
  validate({ name: 'tool', description: '', effect: 'read', input }, given)

test('defaults are filled into a copy', () => {
  const given = {}
  expect(check({ properties: { size: { default: 3 } } }, given)).toEqual({ input: { size: 3 } })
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
])('%j refuses %j', (schema, given, mistake) => {
  expect(check(schema, given)).toEqual({ mistakes: expect.stringContaining(mistake) })
})

test('a broken schema lets nothing through', () => {
  expect(() => check({ properties: { a: { type: 'text' } } }, {})).toThrow('schema is invalid')
})
