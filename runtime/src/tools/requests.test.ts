import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { ModelStep } from '../host.ts'
import { parseArguments } from './arguments.ts'
import { readRequests } from './requests.ts'
import type { ToolSet } from './toolbox.ts'

const toolSet: ToolSet = {
  offered: [],
  instructions: [],
  secrets: [],
  sourcePrefixes: [],
  find: (name) => ({ name, description: '', effect: 'unsafe', input: {}, sensitive: ['card'] }),
  sensitiveOf: () => ['card'],
}

function read(...inputs: string[]) {
  const toolCalls = inputs.map((input, index) => ({ id: `${index}`, name: 'pay', arguments: input }))
  // Only the fields that are read are given.
  return readRequests({ toolCalls } as ModelStep, toolSet, [], 3)
}

test.each([
  ['[1]', 'must be a JSON object'],
  ['null', 'must be a JSON object'],
  ['{"a": ', 'not valid JSON'],
  [`{"a":${'['.repeat(100)}${']'.repeat(100)}}`, 'nests more than 64 levels'],
  [JSON.stringify({ a: Array(25_000).fill(0) }), 'more than 25000 values'],
  ['{"order": 12345678901234567891}', 'rounded'],
  ['{"amount": [-1e999]}', 'rounded'],
])('the arguments %s are refused', (text, why) => {
  expect(parseArguments(text)).toContain(why)
})

test('whatever JSON.stringify writes is taken as it is', () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
    const text = JSON.stringify({ value, id: '"12345678901234567891', part: 0.12345678901234566 })
    expect(JSON.stringify(parseArguments(text))).toBe(text)
  })
  fc.assert(property, { seed: 3 })
})

test('a sensitive argument goes to the action alone, and one that is cut off goes nowhere', () => {
  expect(read('{"card":"4111"}', '{"card":"41')).toMatchObject({
    response: { toolCalls: [{ arguments: '{"card":"[redacted]"}' }, { arguments: '{}' }] },
    calls: [{ arguments: { card: '4111' } }, { refusal: expect.stringContaining('did not run') }],
  })
})

test('too many calls at once end the turn', () => {
  const inputs = Array.from({ length: 65 }, (_, index) => `{"n":${index}}`)
  expect(read(...inputs)).toHaveProperty('runaway')
  expect(read(...inputs.slice(1))).toHaveProperty('calls.length', 64)
})
