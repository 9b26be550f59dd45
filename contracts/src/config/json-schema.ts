/** The config's JSON Schema, for editors. It must accept every file that loads, so it is looser than the zod schema. */
import { z } from 'zod'
import { Config } from './config.ts'

type Schema = z.core.JSONSchema.BaseSchema

/** Marks a value that zod preprocesses, and that can therefore be written in shorter forms. */
const PREPROCESSED = 'x-preprocessed'

const VARIABLE = { type: 'string', pattern: '\\$\\{' }
const NUMERAL = { type: 'string', pattern: '^\\s*-?\\d[\\d_]*(\\.\\d+)?\\s*$' }
const SCALAR = { type: ['string', 'number', 'boolean'] }
/** A key with nothing after it counts as left out. */
const EMPTY = { type: 'null' }

const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

function otherForms(schema: Schema, items: unknown): unknown[] {
  const { type } = schema
  if (type === 'integer' || type === 'number') return [NUMERAL, VARIABLE]
  if (!schema[PREPROCESSED]) return schema.pattern || schema.enum || schema.format ? [VARIABLE] : []
  if (type === 'array') return [items]
  return type === 'object' ? [SCALAR, { type: 'array' }] : [SCALAR]
}

/** Adds the other forms that people write. zod's own form comes first, so that editors complete from it. */
function widen(schema: Schema, mayBeEmpty = false): object {
  const { description, default: fallback, oneOf, anyOf = oneOf, [PREPROCESSED]: _, ...rest } = schema
  const own: Record<string, unknown> = { ...rest }
  if (anyOf) own.anyOf = anyOf.map((choice) => widen(choice))
  if (isSchema(rest.items)) own.items = widen(rest.items)
  if (isSchema(rest.additionalProperties)) own.additionalProperties = widen(rest.additionalProperties, true)
  if (rest.properties) {
    const entries = Object.entries(rest.properties).map(([key, value]) => [
      key,
      isSchema(value) ? widen(value, !rest.required?.includes(key)) : value,
    ])
    own.properties = Object.fromEntries(entries)
  }
  const forms = [...otherForms(schema, own.items), ...(mayBeEmpty ? [EMPTY] : [])]
  return { description, default: fallback, ...(forms.length > 0 ? { anyOf: [own, ...forms] } : own) }
}

export function configJsonSchema(): object {
  const schema = z.toJSONSchema(Config, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod
      if (def.type === 'pipe' && def.in._zod.def.type === 'transform') jsonSchema[PREPROCESSED] = true
      // zod leaves out the default of a preprocessed value.
      if (def.type === 'default' && typeof def.defaultValue !== 'object')
        jsonSchema.default = def.defaultValue
      // An MCP server's entry may be pasted from another client, with that client's keys.
      if (jsonSchema.properties?.trustAnnotations) delete jsonSchema.additionalProperties
    },
  })
  return { title: 'Turnkeep’s config', ...widen(schema), patternProperties: { '^x-': {} } }
}
