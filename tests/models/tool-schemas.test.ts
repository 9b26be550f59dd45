import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { portableSchema } from '../../runtime/src/models/tool-schema.ts'
import { allTypes, objectionsTo, strict } from '../rig/strict-providers.ts'
import { schemaObjections } from '../rig/strict-rules.ts'
import { requestFor, user } from './asking.ts'

const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree)
  },
})
const Shape = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('circle'), radius: z.number() }),
  z.object({ kind: z.literal('square'), side: z.number() }),
])
const Point = z.object({ at: z.tuple([z.number(), z.string()]) })
const string = { type: 'string' }

test.each([
  ['nothing', {}, {}],
  ['a zod union', z.toJSONSchema(Shape), { kind: 'square', side: 1 }],
  ['a recursive type', z.toJSONSchema(Tree), { name: 'a', children: [{ name: 'b', children: [] }] }],
  ['a tuple', z.toJSONSchema(Point), { at: [1, 'a'] }],
  ['a tuple of draft 7', z.toJSONSchema(Point, { target: 'draft-7' }), { at: [1, 'a'] }],
  ['an array with no items', { type: 'object', properties: { all: { type: 'array' } } }, { all: [1] }],
  [
    'a reference at the top',
    { $ref: '#/$defs/In', $defs: { In: { properties: { a: string } } } },
    { a: 'a' },
  ],
  [
    'either of two arguments',
    { properties: { a: string, b: string }, anyOf: [{ required: ['a'] }, { required: ['b'] }] },
    { b: 'b' },
  ],
  [
    'a reference into a branch',
    { anyOf: [{ properties: { a: string } }, { properties: { b: { $ref: '#/anyOf/0/properties/a' } } }] },
    { b: 'b' },
  ],
  ['a branch that is the whole', { allOf: [{ $ref: '#' }] }, {}],
  [
    'an odd name',
    { $schema: 'x', properties: { $filter: string }, additionalProperties: false },
    { $filter: 'a' },
  ],
])('a schema of %s suits every provider, and still allows its input', (_, input, valid) => {
  expect([...schemaObjections(input)]).not.toEqual([])
  const untouched = structuredClone(input)
  const requestTo = (type) =>
    requestFor(type, [user('Hi')], { tools: [{ name: 'a', description: '', input }] })
  for (const type of allTypes) expect(objectionsTo(type, requestTo(type))).toEqual([])
  const [{ input_schema }] = strict.anthropic.wire(requestTo('anthropic')).tools
  expect(new Ajv2020({ strict: false }).validate(input_schema, valid)).toBe(true)
  expect(input).toEqual(untouched)
})

test('a union keeps every branch’s properties, and requires what all of them do', () => {
  expect(portableSchema(z.toJSONSchema(Shape))).toMatchObject({
    properties: { kind: { anyOf: [{ const: 'circle' }, { const: 'square' }] }, radius: {}, side: {} },
    required: ['kind'],
  })
})

test('a plain schema is sent as it is, though its names and defaults look like keywords', () => {
  const properties = { $id: string, items: { type: 'object', default: { type: 'array', $ref: 'x' } } }
  const input = { type: 'object', properties, required: ['items'], additionalProperties: false }
  expect(portableSchema(input)).toEqual(input)
})
