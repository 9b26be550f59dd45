/**
 * If a provider rejects one tool's schema, every request that offers the tool fails. So schemas are loosened to what
 * all providers accept. Arguments are still checked against the tool's own schema.
 */
import { Predicate } from 'effect'
import { asList, asSchema, resolveReference, type Schema } from '../json-schema/references.ts'

export interface ObjectSchema extends Schema {
  type: 'object'
  properties: Schema
}

const SCHEMA_MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']
const SUBSCHEMA_KEYWORDS = [
  ...['items', 'prefixItems', 'contains', 'additionalProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
]

/** References can lead to one branch millions of times. Past these limits a branch adds no properties to the top. */
const MAX_BRANCH_CHARS = 500_000
const MAX_BRANCH_DEPTH = 16

/** Applies `change` to every schema from the leaves up, and to no default, example or constant. */
export function mapSchemas(value: unknown, change: (schema: Schema) => Schema): unknown {
  if (Array.isArray(value)) return value.map((item) => mapSchemas(item, change))
  if (!Predicate.isObject(value)) return value
  const entries = Object.entries(value).map(([key, inner]) => {
    if (SUBSCHEMA_KEYWORDS.includes(key)) return [key, mapSchemas(inner, change)]
    if (!SCHEMA_MAP_KEYWORDS.includes(key)) return [key, inner]
    // Rust's servers write `true` for any value, and not every provider reads that as a schema.
    const named = Object.entries(asSchema(inner)).map(([name, item]) => [
      name,
      mapSchemas(item === true ? {} : item, change),
    ])
    return [key, Object.fromEntries(named)]
  })
  return change(Object.fromEntries(entries))
}

function modernise({ $schema: _, $id: __, additionalItems: ___, ...schema }: Schema): Schema {
  // Draft 7 writes a tuple as a list of items, and Anthropic reads only draft 2020-12.
  if (Array.isArray(schema.items)) Object.assign(schema, { prefixItems: schema.items, items: {} })
  // OpenAI wants items for every array, and does not know Unicode properties in patterns.
  if ([schema.type].flat().includes('array') && !Predicate.isObject(schema.items)) schema.items = {}
  if (typeof schema.pattern === 'string' && /\\p\{/i.test(schema.pattern)) delete schema.pattern
  return schema
}

const requiredOf = (schema: Schema): unknown[] => asList(schema.required)

/**
 * Providers need a plain object at the top, so the top gets the properties of all its `allOf`, `anyOf` and `oneOf`
 * branches.
 */
function flatten(
  schema: Schema,
  root: Schema,
  room: { chars: number },
  ancestors: Schema[] = [],
): ObjectSchema {
  if (room.chars < 0 || ancestors.length > MAX_BRANCH_DEPTH || ancestors.includes(schema))
    return { type: 'object', properties: {} }
  if (ancestors.length > 0) room.chars -= JSON.stringify(schema).length
  const { allOf, anyOf, oneOf, $ref, not: _, enum: __, const: ___, ...own } = schema
  const flat = (branch: unknown): ObjectSchema =>
    flatten(asSchema(branch), root, room, [...ancestors, schema])
  const all = [own, ...asList(allOf).map(flat), ...($ref ? [flat(resolveReference(root, $ref))] : [])]
  const alternatives = [...asList(anyOf), ...asList(oneOf)].map(flat)

  const schemasByProperty = new Map<string, Map<string, unknown>>()
  for (const [name, propertySchema] of [...all, ...alternatives].flatMap((each) =>
    Object.entries(asSchema(each.properties)),
  )) {
    schemasByProperty.set(
      name,
      (schemasByProperty.get(name) ?? new Map()).set(JSON.stringify(propertySchema), propertySchema),
    )
  }
  const properties = [...schemasByProperty].map(([name, known]) => {
    const choices = [...known.values()]
    return [name, choices.length === 1 ? choices[0] : { anyOf: choices }]
  })
  const [first = [], ...others] = alternatives.map((branch) => new Set(requiredOf(branch)))
  const requiredByAll = [...first].filter((name) => others.every((names) => names.has(name)))
  const required = [...new Set([...all.flatMap(requiredOf), ...requiredByAll])]
  return {
    ...own,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  }
}

const loosened = new WeakMap<Schema, ObjectSchema>()

export function portableSchema(input: Schema): ObjectSchema {
  const known = loosened.get(input)
  if (known) return known
  const modernised = asSchema(mapSchemas(flatten(input, input, { chars: MAX_BRANCH_CHARS }), modernise))
  const withoutDanglingRef = ({ $ref, ...rest }: Schema): Schema =>
    resolveReference(modernised, $ref) === undefined ? rest : { $ref, ...rest }
  const whole = asSchema(mapSchemas(modernised, withoutDanglingRef))
  const schema: ObjectSchema = { ...whole, type: 'object', properties: asSchema(whole.properties) }
  loosened.set(input, schema)
  return schema
}
