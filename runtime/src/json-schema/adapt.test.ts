import fc from 'fast-check'
import { expect, test } from 'vitest'
import { adaptSchema } from './adapt.ts'
import { compileSchema } from './compile.ts'

const adapt = (schema: unknown, bound: string[] = []) => adaptSchema({ schema, bound })
const withA = (a: unknown, more = {}) => ({ type: 'object', properties: { a }, ...more })
const [string, integer] = [{ type: 'string' }, { type: 'integer' }]
const foreign = (text: string) => ({ type: 'string', pattern: `(?i)^${text}` })

test.each<[string, object, unknown, unknown]>([
  ['a boolean exclusiveMinimum', withA({ minimum: 0, exclusiveMinimum: true }), 1, 0],
  ['an exclusiveMaximum of false', withA({ maximum: 5, exclusiveMaximum: false }), 5, 6],
  ['nullable with a type', withA({ type: 'string', enum: ['x'], nullable: true }), null, 'y'],
  ['nullable with no type', withA({ nullable: true, minLength: 2 }), null, 'x'],
  ['nullable beside allOf', withA({ nullable: true, allOf: [string] }), null, 1],
  ['required: true', withA({ type: 'string', required: true }), 'x', undefined],
  ['a name that is required twice', withA(string, { required: ['a', 'a'] }), 'x', undefined],
  ['types of other languages', withA({ type: 'LIST', items: { type: 'int' } }), [1], ['x']],
  ['a type’s name for a schema', withA('string'), 'x', 1],
  ['a bound in a string', withA({ maxLength: '2' }), 'ab', 'abc'],
  ['keywords that are null', withA({ type: 'string', enum: null, format: null }, { required: null }), 'x', 1],
  ['a tuple with no $schema', withA({ items: [string], additionalItems: false }), ['x'], ['x', 1]],
  [
    'the wrong $schema',
    withA({ prefixItems: [string] }, { $schema: 'http://json-schema.org/draft-07/schema#' }),
    ['x'],
    [1],
  ],
  ['dependencies', withA({ dependencies: { x: ['y'] } }), { x: 1, y: 1 }, { x: 1 }],
  ['one id twice', withA({ id: 'x', $id: 'x', items: { $id: 'x', ...string } }), ['x'], [1]],
  ['a number’s width', withA({ type: 'integer', format: 'uint64', minimum: 0 }), 1, -1],
  [
    'a discriminator',
    withA({ discriminator: { propertyName: 'k' }, oneOf: [integer, { type: 'number' }] }),
    1,
    'x',
  ],
  [
    'OpenAPI’s components',
    withA({ $ref: '#/components/schemas/A b' }, { components: { schemas: { 'A b': string } } }),
    'x',
    1,
  ],
  ['definitions in a property', withA({ items: { $ref: '#/$defs/A' }, $defs: { A: string } }), ['x'], [1]],
  [
    'an escaped reference',
    withA({ $ref: '#/definitions/L%3Ca~1b%3E' }, { definitions: { 'L<a/b>': string } }),
    'x',
    1,
  ],
  ['a reference by id', withA({ $ref: 'urn:a' }, { $defs: { A: { $id: 'urn:a', ...string } } }), 'x', 1],
  ['a reference by anchor', withA({ $ref: '#it' }, { $defs: { A: { $anchor: 'it', ...string } } }), 'x', 1],
  [
    'a reference into a tuple',
    withA({ items: [string, { $ref: '#/properties/a/items/0' }] }),
    ['x', 'y'],
    ['x', 1],
  ],
  ['a tree', withA({ $ref: '#' }), { a: {} }, { a: 1 }],
])('a schema with %s is checked in full', (_, published, valid, invalid) => {
  const untouched = structuredClone(published)
  const { schema, unchecked } = adapt(published)
  const validate = compileSchema(schema, false)
  const fits = (a: unknown) => validate(a === undefined ? {} : { a })
  expect([unchecked, fits(valid), fits(invalid)]).toEqual([[], true, false])
  expect(published).toEqual(untouched)
})

test.each<[object, unknown, string]>([
  [foreign('x'), 'X', 'a: pattern "(?i)^x"'],
  [{ pattern: '/^x$/i' }, 'X', 'a: pattern "/^x$/i"'],
  [{ format: 'duration' }, '5m', 'a: format "duration"'],
  [{ format: 'phone' }, '1', 'a: format "phone"'],
  [{ type: 'file' }, 'x', 'a: type "file"'],
  [{ enum: [] }, 'x', 'a: enum'],
  [{ enum: [2 ** 63] }, 1, 'a: enum'],
  [{ $ref: '#/$defs/Gone' }, 1, 'a: $ref "#/$defs/Gone"'],
  [{ $ref: 'https://schemas.example/a.json' }, 1, 'a: $ref "https://schemas.example/a.json"'],
  [{ allOf: [{ $ref: '#/properties/a' }] }, 1, 'a: $ref "#/properties/a"'],
  [{ oneOf: [foreign('x'), foreign('y')] }, 'X', 'a: pattern "(?i)^x"'],
  [{ not: foreign('x') }, 'y', 'a: not'],
  [
    { patternProperties: { '(?i)^x': string }, additionalProperties: false },
    { X: '' },
    'a: patternProperties "(?i)^x"',
  ],
])('%j takes %j, is reported, and leaves the rest checked', (a, valid, report) => {
  const { schema, unchecked } = adapt({ properties: { a, b: integer } })
  const validate = compileSchema(schema, false)
  expect([validate({ a: valid, b: 1 }), validate({ a: valid, b: 'x' })]).toEqual([true, false])
  expect(unchecked).toContain(report)
})

test('a model is still told of a pattern that is left out, and of no default that cannot be sent', () => {
  const properties = {
    a: { ...foreign('x'), description: 'A code.', default: null },
    b: { default: 2 ** 63 },
  }
  expect(adapt({ properties }).schema.properties).toEqual({
    a: { type: 'string', description: 'A code. (pattern: (?i)^x)' },
    b: {},
  })
})

test('a reference to a bound property outlives that property', () => {
  const { schema } = adapt({ properties: { asker: string, a: { $ref: '#/properties/asker' } } }, ['asker'])
  expect(Object.keys(schema.properties)).toEqual(['a'])
  expect(compileSchema(schema, false)({ a: 1 })).toBe(false)
})

test('references that lead on further than the compiler can follow are left to the server', () => {
  const $defs = Object.fromEntries(
    Array.from({ length: 3000 }, (_, n) => [n, withA({ $ref: `#/$defs/${(n + 1) % 3000}` })]),
  )
  const { schema, unchecked } = adapt(withA({ $ref: '#/$defs/0' }, { $defs }))
  expect(compileSchema(schema, false)({ a: {} })).toBe(true)
  expect(unchecked).toHaveLength(11)
})

const values = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom('x', 'y', 1, { a: 'x' }, { a: 1, b: 'y' }, ['x', 1]),
)

test('whatever is published compiles, and checks any value without failing', () => {
  const keywords = `type enum const default nullable required properties patternProperties additionalProperties items prefixItems
    additionalItems contains maxContains allOf anyOf oneOf not if then else dependencies dependentRequired dependentSchemas
    propertyNames unevaluatedProperties $ref $id id $anchor $dynamicRef $dynamicAnchor $recursiveAnchor $schema $async $defs definitions
    pattern format formatMinimum minimum exclusiveMinimum multipleOf minLength uniqueItems description examples discriminator a`
  const scalars = fc.constantFrom(
    ...['#', '#/properties/a', '#/allOf/0', '#/$defs/a', '#/not', 'a', '(', 'string', 'date'],
    0,
    -1,
    1.5,
    true,
    false,
    null,
  )
  const { schema: junk } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keywords.split(/\s+/)), tie('value'), {
      maxKeys: 5,
      noNullPrototype: true,
    }),
    value: fc.oneof(
      { maxDepth: 4 },
      scalars,
      tie('schema'),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.record({ a: tie('schema') }),
    ),
  }))
  const property = fc.property(junk, values, (published, value) => {
    expect(compileSchema(adapt(JSON.parse(JSON.stringify(published))).schema, false)(value)).toBeTypeOf(
      'boolean',
    )
  })
  fc.assert(property, { seed: 15, numRuns: 400 })
})

test('a valid schema keeps its meaning, and one with a pattern that is left out refuses nothing that is valid', () => {
  const { schema: valid } = fc.letrec((tie) => {
    const [one, two] = [tie('schema'), fc.tuple(tie('schema'), tie('schema'))]
    return {
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(string, integer, { pattern: '^x' }, { required: ['b'] }, { $ref: '#/$defs/x' }),
        ...[
          { not: one },
          { oneOf: two },
          { anyOf: two },
          { allOf: two },
          { if: one, else: one },
          { contains: one, maxContains: fc.constant(1) },
        ].map((shape) => fc.record(shape)),
        fc.record({ properties: fc.record({ a: one }), unevaluatedProperties: fc.boolean() }),
      ),
    }
  })
  const property = fc.property(valid, fc.array(values, { minLength: 20 }), (part, samples) => {
    const json = JSON.stringify({ ...part, $defs: { x: { pattern: '^x' } } })
    const [original, kept, loosened] = [
      JSON.parse(json),
      adapt(JSON.parse(json)).schema,
      adapt(JSON.parse(json.replaceAll('^x', '(?i)^x'))).schema,
    ].map((schema) => compileSchema(schema, false))
    expect(samples.map((value) => kept(value))).toEqual(samples.map((value) => original(value)))
    expect(samples.filter((value) => original(value) && !loosened(value))).toEqual([])
  })
  fc.assert(property, { seed: 15, numRuns: 150 })
})
