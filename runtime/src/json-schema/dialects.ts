/** Rewrites the keywords of one schema, but not of the schemas inside it, from an older draft or OpenAPI to draft 2020-12. */
import { Predicate } from 'effect'
import { asList, asSchema, type Schema } from './references.ts'

/** Names of types in the languages that servers are written in. */
const TYPE_ALIASES = new Map([
  ['str', 'string'],
  ['int', 'integer'],
  ['long', 'integer'],
  ['float', 'number'],
  ['double', 'number'],
  ['bool', 'boolean'],
  ['list', 'array'],
  ['dict', 'object'],
  ['none', 'null'],
])

export const NUMBER_KEYWORDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf']
export const COUNT_KEYWORDS = ['Length', 'Items', 'Properties', 'Contains'].flatMap((of) => [
  `min${of}`,
  `max${of}`,
])

function upgradeType({ type, nullable, ...rest }: Schema): Schema {
  const names = [type ?? []].flat().map((name) => {
    const lower = typeof name === 'string' ? name.toLowerCase() : JSON.stringify(name)
    return TYPE_ALIASES.get(lower) ?? lower
  })
  const types = [...new Set(names.length > 0 && nullable === true ? [...names, 'null'] : names)]
  const isTyped = types.length > 0 && !types.includes('any')
  const schema: Schema = { ...(isTyped && { type: types.length === 1 ? types[0] : types }), ...rest }
  // Python's `name: str = None` is published so. Shown such a default, a model would send it.
  if (schema.default === null && isTyped && !types.includes('null')) delete schema.default
  if (nullable === true && Array.isArray(schema.enum) && !schema.enum.includes(null))
    schema.enum = [...schema.enum, null]
  return schema
}

function upgradeBounds(schema: Schema): void {
  // Protocol buffers write 64-bit numbers as strings.
  for (const keyword of [...NUMBER_KEYWORDS, ...COUNT_KEYWORDS]) {
    const value = schema[keyword]
    if (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value)) schema[keyword] = Number(value)
  }
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[flag] !== 'boolean') continue
    const isExclusive = schema[flag] && bound in schema
    if (isExclusive) schema[flag] = schema[bound]
    delete schema[isExclusive ? bound : flag]
  }
}

/** Draft 3, and many an author, puts `required: true` on the property. */
function upgradeRequired(schema: Schema): void {
  if (typeof schema.required === 'boolean') delete schema.required
  const marked = Object.entries(asSchema(schema.properties)).flatMap(([name, property]) =>
    asSchema(property).required === true ? [name] : [],
  )
  if ('required' in schema || marked.length > 0)
    schema.required = [...new Set([schema.required ?? [], marked].flat())]
}

export function upgradeKeywords(given: Schema): Schema {
  // Serialisers write null for a keyword that is not set.
  const set = Object.entries(given).filter(
    ([key, value]) => value !== null || key === 'default' || key === 'const',
  )
  const { additionalItems, dependencies, discriminator, ...schema } = upgradeType(Object.fromEntries(set))
  upgradeBounds(schema)
  upgradeRequired(schema)
  // PHP writes an empty map as a list.
  if (Array.isArray(schema.properties) && schema.properties.length === 0) schema.properties = {}
  if (Array.isArray(schema.items)) {
    if (schema.items.length > 0) schema.prefixItems = schema.items
    schema.items = additionalItems ?? {}
  }
  if (Predicate.isObject(dependencies)) {
    const entries = Object.entries(dependencies)
    schema.dependentRequired ??= Object.fromEntries(entries.filter(([, needs]) => Array.isArray(needs)))
    schema.dependentSchemas ??= Object.fromEntries(entries.filter(([, needs]) => !Array.isArray(needs)))
  }
  // OpenAPI picks the branch by this field, so the branches need not exclude each other.
  return discriminator === undefined ? schema : withOverlappingBranches(schema)
}

/** Lets a value fit more than one branch of a `oneOf`. */
export function withOverlappingBranches({ oneOf, ...schema }: Schema): Schema {
  if (oneOf === undefined) return schema
  return 'anyOf' in schema
    ? { ...schema, allOf: [...asList(schema.allOf), { anyOf: oneOf }] }
    : { ...schema, anyOf: oneOf }
}
