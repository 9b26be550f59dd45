/** A JSON Schema as a flat list. In a path, `*` is any name and `[]` any item of a list. */
import type { z } from 'zod'

type Schema = z.core.JSONSchema.BaseSchema

export interface Field {
  path: string
  /** The `type` of the mapping that it is in, where the schema offers several. */
  variant: string | undefined
  isRequired: boolean
  choices: string[]
  default: unknown
}

const isSchema = (value: unknown): value is Schema => typeof value === 'object' && value !== null
const alternativesOf = (schema: Schema): Schema[] => schema.anyOf ?? schema.oneOf ?? []

function choicesOf(schema: unknown): string[] {
  if (!isSchema(schema)) return []
  const own = schema.enum ?? (typeof schema.const === 'string' ? [schema.const] : [])
  return [...own.map(String), ...[...alternativesOf(schema), schema.items].flatMap(choicesOf)]
}

function variantOf({ properties }: Schema): string | undefined {
  const types = choicesOf(properties?.type)
  return types.length === 1 ? types[0] : undefined
}

export function fieldsOf(schema: unknown, path = '', variant?: string): Field[] {
  if (!isSchema(schema)) return []
  const below = (key: string): string => (path ? `${path}.${key}` : key)
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [
    {
      path: below(key),
      variant,
      isRequired: schema.required?.includes(key) ?? false,
      choices: choicesOf(value),
      default: isSchema(value) ? value.default : undefined,
    },
    ...fieldsOf(value, below(key), variant),
  ])
  return [
    ...own,
    ...alternativesOf(schema).flatMap((one) => fieldsOf(one, path, variantOf(one) ?? variant)),
    ...fieldsOf(schema.additionalProperties, below('*'), variant),
    ...fieldsOf(schema.items, `${path}[]`, variant),
  ]
}
