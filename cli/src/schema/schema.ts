import { configJsonSchema } from '@turnkeep/contracts'

export const SCHEMA_FILE = 'turnkeep.schema.json'

export function schemaText(): string {
  return `${JSON.stringify(configJsonSchema(), null, 2)}\n`
}
