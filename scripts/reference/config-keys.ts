/** The config's keys, read from its schema. */
import { Config } from '@turnkeep/contracts'
import { z } from 'zod'
import { type Field, fieldsOf } from './fields.ts'

export function configKeys(): Field[] {
  const schema = z.toJSONSchema(Config, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod
      // zod leaves out the default of whatever is transformed.
      if (def.type === 'default' || def.type === 'prefault') jsonSchema.default = def.defaultValue
      // It also takes whatever is tidied first for optional.
      if (def.type === 'object')
        jsonSchema.required = Object.entries(def.shape).flatMap(([key, value]) =>
          z.safeParse(value, undefined).success ? [] : key,
        )
    },
  })
  return fieldsOf(schema)
}

/** A default as one would write it in YAML. */
export function written(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(written).join(', ')}]`
  return typeof value === 'string' && value !== '' ? value : JSON.stringify(value)
}
