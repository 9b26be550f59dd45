/**
 * Rewrites a reply's schema into the subset of JSON Schema that every provider's structured output takes. The subset
 * gives only the reply's shape. Bounds, patterns, formats and descriptions are left out: the prompt states the whole
 * schema, and the reply is checked against it.
 *
 * The result allows every reply that the original does, with one exception: an object has no properties but those that
 * its schema lists. A schema that would lose more than that has no native form.
 */
import { Predicate } from 'effect'

type Schema = Record<string, unknown>

export interface NativeSchema {
  schema: Schema
  /** OpenAI's strict mode refuses a schema with an optional property. */
  requiresEveryProperty: boolean
}

/** With one of these, a reply may need a shape that `type`, `properties` and `items` do not show. */
const SHAPING_KEYWORDS = [
  ...[
    'allOf',
    'not',
    'if',
    'dependencies',
    'dependentRequired',
    'dependentSchemas',
    'nullable',
    '$dynamicRef',
  ],
  ...['patternProperties', 'minProperties', 'unevaluatedProperties', 'prefixItems'],
]
/** References are written out, which can make a small schema huge or, if it refers to itself, endless. */
const MAX_CHARS = 64_000
const MAX_DEPTH = 20
const CHARS_PER_SCHEMA = 20

class NoNativeForm extends Error {}

const unionOf = (choices: Schema[]): Schema => (choices.length === 1 && choices[0]) || { anyOf: choices }

/** Providers want a single type beside each `enum`, and Gemini takes an `enum` only of strings or numbers. */
function fromLiterals(values: unknown[]): Schema {
  if (values.length === 0 || values.some(Predicate.isObjectOrArray)) throw new NoNativeForm()
  const choices = ['string', 'number'].flatMap((type): Schema[] => {
    const ofType = values.filter((value) => typeof value === type)
    return ofType.length > 0 ? [{ type, enum: ofType }] : []
  })
  if (values.some(Predicate.isBoolean)) choices.push({ type: 'boolean' })
  if (values.includes(null)) choices.push({ type: 'null' })
  return unionOf(choices)
}

function definitionOf(root: Schema, reference: unknown): unknown {
  const [, section = '', name = ''] = /^#\/(\$defs|definitions)\/([^/~%]+)$/.exec(String(reference)) ?? []
  const definitions = root[section]
  return Predicate.isObject(definitions) && Object.hasOwn(definitions, name) ? definitions[name] : undefined
}

function convert(root: Schema): NativeSchema {
  let chars = 0
  let requiresEveryProperty = true

  function fromObject({ properties, required = [], additionalProperties }: Schema, depth: number): Schema {
    if (!Predicate.isObject(properties) || !Array.isArray(required) || additionalProperties)
      throw new NoNativeForm()
    const names = Object.keys(properties)
    const isFreeForm = names.length === 0 && additionalProperties === undefined
    if (isFreeForm || !required.every((name) => Object.hasOwn(properties, name))) throw new NoNativeForm()
    chars += names.join().length
    requiresEveryProperty &&= required.length === names.length
    const converted = names.map((name) => [name, fromSchema(properties[name], depth + 1)])
    return {
      type: 'object',
      properties: Object.fromEntries(converted),
      required,
      additionalProperties: false,
    }
  }

  function fromType(type: unknown, schema: Schema, depth: number): Schema {
    if (type === 'object') return fromObject(schema, depth)
    if (type === 'array') return { type, items: fromSchema(schema.items, depth + 1) }
    if (type === undefined) throw new NoNativeForm()
    return { type }
  }

  function fromSchema(schema: unknown, depth: number): Schema {
    chars += CHARS_PER_SCHEMA
    if (!Predicate.isObject(schema) || depth > MAX_DEPTH || chars > MAX_CHARS) throw new NoNativeForm()
    // An `$id` below the top changes what the references under it mean.
    if (SHAPING_KEYWORDS.some((keyword) => keyword in schema) || (depth > 0 && '$id' in schema))
      throw new NoNativeForm()
    const literals = 'const' in schema ? [schema.const] : schema.enum
    if (Array.isArray(literals)) {
      chars += JSON.stringify(literals).length
      return fromLiterals(literals)
    }
    const branches = [schema.anyOf, schema.oneOf].filter(Array.isArray)
    const sources = branches.length + Number('$ref' in schema)
    if (sources === 0) return unionOf([schema.type].flat().map((type) => fromType(type, schema, depth)))
    // The properties of several sources would have to be merged.
    if (sources > 1 || 'properties' in schema || 'required' in schema || 'items' in schema)
      throw new NoNativeForm()
    const choices = branches[0] ?? [definitionOf(root, schema.$ref)]
    return unionOf(choices.map((choice) => fromSchema(choice, depth + 1)))
  }

  const schema = fromSchema(root, 0)
  return { schema, requiresEveryProperty }
}

/** Undefined if there is no schema, or if it has no native form. */
export function nativeSchemaOf(schema: Schema | undefined): NativeSchema | undefined {
  try {
    return schema && convert(schema)
  } catch (error) {
    if (error instanceof NoNativeForm) return undefined
    throw error
  }
}

export type OpenAiFormat =
  { type: 'json_schema'; name: string; schema: Schema; strict: boolean } | { type: 'json_object' }

/** OpenAI's two APIs take only an object at the top. Without a native form, they can still be held to writing JSON. */
export function openAiFormatOf(schema: Schema | undefined): OpenAiFormat | undefined {
  const native = nativeSchemaOf(schema)
  if (native?.schema.type !== 'object') return schema?.type === 'object' ? { type: 'json_object' } : undefined
  return { type: 'json_schema', name: 'reply', schema: native.schema, strict: native.requiresEveryProperty }
}
