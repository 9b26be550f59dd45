import { expect, test } from 'vitest'
import { checkJson, isQuickCheck } from './check.ts'

const checkOf = (schema: string, json = '{"a":"b"}') => ({ schema, value: { json, name: 'the input' } })

test('a plain schema needs a deadline only until it is compiled, and for a long value', () => {
  const schema = '{"type":"object","properties":{"a":{"type":"string","default":""}},"required":["a"]}'
  expect(isQuickCheck(checkOf(schema))).toBe(false)
  checkJson(checkOf(schema))
  expect(isQuickCheck(checkOf(schema))).toBe(true)
  expect(isQuickCheck(checkOf(schema, JSON.stringify({ a: 'b'.repeat(100_000) })))).toBe(false)
})

test.each([
  '{"properties":{"a":{"pattern":"^(b+)+$"}}}',
  '{"properties":{"a":{"p\\u0061ttern" : "^(b+)+$"}}}',
  '{"patternProperties":{"^(a+)+$":true}}',
  '{"properties":{"a":{"format":"url"}}}',
  '{"properties":{"a":{"$ref":"#"}}}',
  '{"$dynamicAnchor":"node","properties":{"a":{"$dynamicRef":"#node"}}}',
  '{"uniqueItems":true}',
  '{"properties":{"c":{"default":[{},{}]}}}',
])('%s always needs a deadline', (schema) => {
  expect(checkJson({ schema })).toEqual({})
  expect(isQuickCheck(checkOf(schema))).toBe(false)
})
