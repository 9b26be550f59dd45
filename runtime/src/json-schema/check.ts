/** The task that checks a schema, and a value against it. */
import { messageOf } from '@turnkeep/contracts'
import type { ErrorObject, ValidateFunction } from 'ajv'
import { Predicate } from 'effect'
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

/**
 * Keywords with which a small schema can take any time on a small value: those that run a pattern, refer to another part,
 * compare all items, or add a default that is checked in its turn.
 */
const COSTLY_KEYWORD =
  /"(pattern|patternProperties|format|\$ref|\$dynamicRef|\$recursiveRef|uniqueItems)":|"default":[[{]/

/**
 * Without those keywords, each part of a schema is applied at most once to each part of the value, to which the schema
 * may have added defaults. So the work grows with the value's length times the square of the schema's.
 */
const MAX_QUICK_WORK = 500_000_000

/** A plain map, because a task may be stopped in the middle of any change that takes several steps. */
const validators = new Map<string, { validate: ValidateFunction; hasCostlyKeyword: boolean }>()
let cachedChars = 0

const keyOf = (schema: string, useDefaults: boolean): string => `${useDefaults} ${schema}`

function validatorFor(schema: string, useDefaults: boolean): ValidateFunction {
  const key = keyOf(schema, useDefaults)
  const known = validators.get(key)
  if (known) return known.validate
  const parsed = JSON.parse(schema)
  // The schema is written again, because its author's text may spell a keyword with escapes or spaces.
  const hasCostlyKeyword = COSTLY_KEYWORD.test(JSON.stringify(parsed))
  const validate = compileSchema(parsed, useDefaults)
  // Even the smallest validator keeps a whole Ajv.
  cachedChars += Math.max(key.length, 4000)
  if (cachedChars > MAX_CACHED_CHARS) {
    validators.clear()
    cachedChars = 0
  } else validators.set(key, { validate, hasCostlyKeyword })
  return validate
}

/** Whether `checkJson` is sure to end within milliseconds in this thread, and so needs no deadline. */
export function isQuickCheck({ schema, value, useDefaults = false }: JsonCheck): boolean {
  if (schema.length ** 2 * (value?.json.length ?? 1) > MAX_QUICK_WORK) return false
  return validators.get(keyOf(schema, useDefaults))?.hasCostlyKeyword === false
}

function describe({ instancePath, message, params }: ErrorObject, rootName: string): string {
  const extra: unknown = params.additionalProperty ?? params.allowedValues
  const path = instancePath.slice(1).replaceAll('/', '.') || rootName
  return `${path} ${message}${extra === undefined ? '' : ` (${JSON.stringify(extra)})`}`
}

/** What a value violates. With defaults, the validator also fills them into the value. */
function errorsOf(validate: ValidateFunction, value: unknown): ErrorObject[] {
  const errors = validate(value) ? [] : (validate.errors ?? [])
  validate.errors = null
  return errors
}

/** If the error is within a default that was filled in, takes that default out again. */
function removeFailedDefault(filled: unknown, given: unknown, { instancePath }: ErrorObject): void {
  let [inFilled, inGiven] = [filled, given]
  for (const step of instancePath.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~')
    if (!Predicate.isObjectOrArray(inFilled) || !Predicate.isObjectOrArray(inGiven)) return
    if (!Object.hasOwn(inGiven, key)) return void Reflect.deleteProperty(inFilled, key)
    inFilled = Reflect.get(inFilled, key)
    inGiven = Reflect.get(inGiven, key)
  }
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
  let errors = errorsOf(validate, parsed)
  const hasDefaults = useDefaults && JSON.stringify(parsed) !== value.json
  // Some keywords, such as `oneOf`, were checked before the defaults were filled in.
  if (hasDefaults && errors.length === 0) errors = errorsOf(validate, parsed)
  // A default need not fit its schema, and is then only a remark. It must not make the call fail.
  if (hasDefaults && errors.length > 0) {
    const [given, validateAsIs] = [JSON.parse(value.json), validatorFor(schema, false)]
    for (const error of errors) removeFailedDefault(parsed, given, error)
    errors = errorsOf(validateAsIs, parsed)
    // Defaults can also conflict with what was given, which then goes without them.
    if (errors.length > 0 && errorsOf(validateAsIs, given).length === 0) return { json: value.json }
  }
  if (errors.length === 0) return useDefaults ? { json: JSON.stringify(parsed) } : {}
  const shown = errors.slice(0, MAX_VIOLATIONS_SHOWN)
  return { violations: shown.map((error) => describe(error, value.name)).join('; ') }
}
