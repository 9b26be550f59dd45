import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { parseArguments } from './arguments.ts'

const [string, integer] = [{ type: 'string' }, { type: 'integer' }]
const ID = '1234567890123456789'
const read = (schema: object, json: string) => {
  const input = parseArguments(`{"a":${json}}`, { properties: { a: schema }, $defs: { n: integer } })
  return typeof input === 'string' ? input : input.a
}
const Filter = z.toJSONSchema(
  z.discriminatedUnion('by', [
    z.object({ by: z.literal('age'), is: z.int() }),
    z.object({ by: z.literal('zip'), is: z.string() }),
  ]),
)

test.each<[object, unknown, unknown]>([
  [integer, '25', 25],
  [integer, ' -3.0 ', -3],
  [{ type: 'number' }, '2.5', 2.5],
  [{ type: 'boolean' }, 'False', false],
  [{ type: ['integer', 'null'] }, 'null', null],
  [{ anyOf: [integer, { type: 'null' }] }, 'None', null],
  [{ enum: [1, 2] }, '2', 2],
  [{ anyOf: [integer, { enum: ['auto'] }] }, '2', 2],
  [{ allOf: [{ $ref: '#/$defs/n' }] }, '2', 2],
  [{ type: 'array', items: integer }, '["1", 2]', [1, 2]],
  [{ prefixItems: [string, integer] }, ['1', '2'], ['1', 2]],
  [{ type: 'object', additionalProperties: { type: 'array' } }, '{"b":"[1]"}', { b: [1] }],
  [Filter, { by: 'age', is: '30' }, { by: 'age', is: 30 }],
])('%j reads %j as %j', (schema, written, value) =>
  expect(read(schema, JSON.stringify(written))).toEqual(value),
)

test.each<[object, unknown]>([
  [{}, '25'],
  [string, '25'],
  [string, '{"a":1}'],
  [{ type: ['string', 'null'] }, 'null'],
  [{ anyOf: [string, integer] }, '25'],
  [{ anyOf: [integer, { enum: ['2'] }] }, '2'],
  [{ patternProperties: { x: string }, additionalProperties: integer }, { x: '1' }],
  [Filter, { by: 'zip', is: '30' }],
  [{ type: 'array' }, '1'],
  [{ type: 'array' }, '[1'],
  [{ type: 'boolean' }, '1'],
  [string, 25],
  ...['2.5', '007', '1,000', '0x10', '', '25 items', 'true'].map((text): [object, unknown] => [
    integer,
    text,
  ]),
])('%j leaves %j as it is', (schema, written) =>
  expect(read(schema, JSON.stringify(written))).toEqual(written),
)

test('arguments that were encoded twice or three times are the object', () => {
  const twice = JSON.stringify('{"a":"1"}')
  for (const text of [twice, JSON.stringify(twice)])
    expect(parseArguments(text, { properties: { a: integer } })).toEqual({ a: 1 })
  expect(parseArguments('"hello"')).toContain('must be a JSON object')
})

test('any value that fits its schema is read the same, bare or wrapped', () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 3 }), (value) => {
    const json = JSON.stringify(value)
    fc.pre(typeof value !== 'string' && typeof parseArguments(`{"a":${json}}`) !== 'string')
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
    for (const written of [json, JSON.stringify(json)])
      expect(JSON.stringify(read({ type }, written))).toBe(json)
  })
  fc.assert(property, { seed: 15 })
})

test.each<[object, string, unknown]>([
  [integer, ID, ID],
  [integer, `"${ID}"`, ID],
  [string, ID, ID],
  [{ type: 'array', items: integer }, `"[${ID}]"`, [ID]],
  [integer, '1000000000000000000', 1e18],
  [integer, '9007199254740991', Number.MAX_SAFE_INTEGER],
  [{}, ID, expect.stringContaining('would be rounded')],
  // A provider that parses arguments gives this for the id above.
  [integer, '1234567890123456800', expect.stringContaining('would be rounded')],
  [integer, `${ID}.0`, expect.stringContaining('would be rounded')],
  [integer, `"${ID}e0"`, expect.stringContaining('would be rounded')],
])('%j never rounds %s', (schema, json, value) => expect(read(schema, json)).toEqual(value))

test('wrapping gets round no limit, and a schema that refers to itself without end does not hang', () => {
  const list = { type: 'array', items: { type: 'array' } }
  expect(read(list, JSON.stringify(`${'['.repeat(100)}${']'.repeat(100)}`))).toContain('nests more than 64')
  expect(read(list, JSON.stringify(Array(30).fill(JSON.stringify(Array(1000).fill(0)))))).toContain('values')
  const self = { $ref: '#/properties/a' }
  expect(read({ anyOf: [self, self, self] }, '"1"')).toBe('1')
})
