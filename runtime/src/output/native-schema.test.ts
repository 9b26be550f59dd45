import { expect, test } from 'vitest'
import { nativeSchemaOf, openAiFormatOf } from './native-schema.ts'

const holding = (value: unknown, more = {}) => ({
  type: 'object',
  properties: { value },
  required: ['value'],
  ...more,
})
const [string, nothing] = [{ type: 'string' }, { type: 'null' }]

test.each([
  [{ type: 'string', pattern: '^a', minLength: 2, description: 'A name' }, string],
  [{ type: ['string', 'null'] }, { anyOf: [string, nothing] }],
  [{ enum: ['a', null] }, { anyOf: [{ type: 'string', enum: ['a'] }, nothing] }],
  [{ const: 1 }, { type: 'number', enum: [1] }],
  [{ oneOf: [string, nothing] }, { anyOf: [string, nothing] }],
  [
    { type: 'array', items: { $ref: '#/$defs/name' }, minItems: 3 },
    { type: 'array', items: string },
  ],
])('%j keeps its shape', (given, native) => {
  expect(nativeSchemaOf(holding(given, { $defs: { name: string } }))).toEqual({
    schema: holding(native, { additionalProperties: false }),
    requiresEveryProperty: true,
  })
})

test.each([
  {},
  true,
  { type: 'object' },
  { type: 'object', properties: {} },
  { type: 'array' },
  { type: 'array', items: [string] },
  { type: 'string', nullable: true },
  { enum: [{ a: 1 }] },
  { $ref: '#' },
  { $ref: '#/$defs/loop' },
  holding(string, { additionalProperties: string }),
  holding(string, { required: ['unlisted'] }),
  holding(string, { allOf: [{ required: ['other'] }] }),
  holding(string, { anyOf: [holding(string)] }),
])('%j has no native form, which would rule out replies that it allows', (given) => {
  const schema = holding(given, { $defs: { loop: { type: 'array', items: { $ref: '#/$defs/loop' } } } })
  expect(nativeSchemaOf(schema)).toBeUndefined()
  expect(openAiFormatOf(schema)).toEqual({ type: 'json_object' })
})

test('references that multiply have no native form', () => {
  const $defs = { level9: string }
  for (let level = 0; level < 9; level++)
    $defs[`level${level}`] = { anyOf: Array(20).fill({ $ref: `#/$defs/level${level + 1}` }) }
  expect(nativeSchemaOf({ $ref: '#/$defs/level0', $defs })).toBeUndefined()
})

test('an optional property stays optional, so OpenAI’s strict mode is off', () => {
  expect(openAiFormatOf(holding(string))).toMatchObject({ strict: true })
  expect(openAiFormatOf(holding(holding(string, { required: [] })))).toMatchObject({ strict: false })
  expect(openAiFormatOf({ type: 'array', items: string })).toBeUndefined()
})
