/** The task that checks a schema, and a value against it. */
import { messageOf } from '@turnkeep/contracts'
import type { ErrorObject, ValidateFunction } from 'ajv'
import { compileSchema, DRAFTS, schemaCheckerFor } from './compile.ts'

const MAX_VIOLATIONS_SHOWN = 5
const MAX_FAULT_CHARS = 300
const MAX_CACHED_CHARS = 2_000_000

// These are shared, so they are made as this module loads, where no time limit can stop them halfway.
DRAFTS.forEach(schemaCheckerFor)
// The first compilation is ten times slower than the rest, and would send an ordinary schema to the pool.
compileSchema({ properties: { a: { type: 'string', format: 'uuid', default: '' } }, required: ['a'] }, true)

export interface JsonCheck {
  /** As JSON text. */
  schema: string
  /** Without it, only the schema is checked. `name` is for the value as a whole, such as "the input". */
  value?: { json: string; name: string }
  useDefaults?: boolean
}

/** `fault` is what is wrong with the schema. `json` is the value with its defaults, if they were asked for. */
export type JsonVerdict = { fault?: string; violations?: string; json?: string }

/** A plain map, because a task may be stopped in the middle of any change that takes several steps. */
const validators = new Map<string, ValidateFunction>()
let cachedChars = 0

function validatorFor(schema: string, useDefaults: boolean): ValidateFunction {
  const key = `${useDefaults} ${schema}`
  const known = validators.get(key)
  if (known) return known
  const validate = compileSchema(JSON.parse(schema), useDefaults)
  // Even the smallest validator keeps a whole Ajv.
  cachedChars += Math.max(key.length, 4000)
  if (cachedChars > MAX_CACHED_CHARS) {
    validators.clear()
    cachedChars = 0
  } else validators.set(key, validate)
  return validate
}

function describe({ instancePath, message, params }: ErrorObject, rootName: string): string {
  const extra: unknown = params.additionalProperty ?? params.allowedValues
  const path = instancePath.slice(1).replaceAll('/', '.') || rootName
  return `${path} ${message}${extra === undefined ? '' : ` (${JSON.stringify(extra)})`}`
}

export function checkJson({ schema, value, useDefaults = false }: JsonCheck): JsonVerdict {
  let validate: ValidateFunction
  try {
    validate = validatorFor(schema, useDefaults)
  } catch (error) {
    return { fault: messageOf(error).slice(0, MAX_FAULT_CHARS) }
  }
  if (!value) return {}
  const parsed: unknown = JSON.parse(value.json)
  if (validate(parsed)) return useDefaults ? { json: JSON.stringify(parsed) } : {}
  const shown = validate.errors?.slice(0, MAX_VIOLATIONS_SHOWN) ?? []
  validate.errors = null
  return { violations: shown.map((error) => describe(error, value.name)).join('; ') }
}
