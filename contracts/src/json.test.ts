import fc from 'fast-check'
import { expect, test } from 'vitest'
import { findJsonExcess } from './json.ts'

const valuesIn = (value: unknown): number =>
  typeof value === 'object' && value !== null
    ? Object.values(value).reduce((sum, inner) => sum + 1 + valuesIn(inner), 0)
    : 0

test('the values in a text are counted exactly, whatever its strings and spaces', () => {
  const marks = fc.constantFrom(...'[]{},"\\ a')
  const values = fc.array(fc.jsonValue({ stringUnit: marks, maxDepth: 4 }), { minLength: 1 })
  const property = fc.property(values, fc.boolean(), (value, isSpaced) => {
    const text = isSpaced
      ? ` \n${JSON.stringify([value, []], null, 2).replace(/\[\]\n\]$/, '[ ]]')}`
      : JSON.stringify([value, []])
    const count = valuesIn(JSON.parse(text))
    expect(findJsonExcess(text, count)).toBeUndefined()
    expect(findJsonExcess(text, count - 1)).toBe(`holds more than ${count - 1} values`)
  })
  fc.assert(property, { seed: 13 })
})

test('64 levels pass, and 65 do not', () => {
  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)
  expect([findJsonExcess(nested(64)), findJsonExcess(nested(65))]).toEqual([
    undefined,
    'nests more than 64 levels deep',
  ])
})

test('text that no parser would read as JSON has no excess', () => {
  for (const start of ['name', '[INFO] '])
    expect(findJsonExcess(start + ',['.repeat(100), 10)).toBeUndefined()
})

test('keys are counted for each object', () => {
  const keyed = (count: number) =>
    Object.fromEntries(Array.from({ length: count }, (_, key) => [key, { a: ':' }]))
  expect(findJsonExcess(JSON.stringify([keyed(10_000), keyed(10_000)]))).toBeUndefined()
  expect(findJsonExcess(JSON.stringify(keyed(10_001)))).toBe('has an object with more than 10000 keys')
})
