/** Validates a call's arguments against the tool's JSON Schema. */
import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import { visibleSchema } from './binding.ts'

const MAX_VIOLATIONS_SHOWN = 5

/** Defaults are filled in so that policy and approvers see what the tool will act on. Nothing is coerced. */
const options: Options = {
  strict: false,
  allErrors: true,
  useDefaults: true,
  ownProperties: true,
  logger: false,
}

const compiled = new WeakMap<ToolDefinition, ValidateFunction>()

/** Throws if the tool's schema is not a valid one. */
export function compile(tool: ToolDefinition): ValidateFunction {
  let validate = compiled.get(tool)
  if (!validate) {
    // `$async` would make the validator answer with a promise, which is always truthy.
    const { $schema, $async: _, ...schema } = visibleSchema(tool)
    // Each tool has its own Ajv, so that `$id`s cannot clash between tools, and the memory is freed with the tool.
    const ajv = /draft-0[4-7]/.test(String($schema)) ? new Ajv(options) : new Ajv2020(options)
    validate = formats.default(ajv).compile(schema)
    compiled.set(tool, validate)
  }
  return validate
}

function describe({ instancePath, message, params }: ErrorObject, rootName: string): string {
  const extra: unknown = params.additionalProperty ?? params.allowedValues
  const path = instancePath.slice(1).replaceAll('/', '.') || rootName
  return `${path} ${message}${extra === undefined ? '' : ` (${JSON.stringify(extra)})`}`
}

/** `rootName` names the validated value as a whole, such as "the input". */
export function describeViolations(errors: readonly ErrorObject[], rootName: string): string {
  return errors
    .slice(0, MAX_VIOLATIONS_SHOWN)
    .map((error) => describe(error, rootName))
    .join('; ')
}

/** The input with its defaults, or what is wrong with it. */
export function validate(
  tool: ToolDefinition,
  given: ToolInput,
): { input: ToolInput } | { mistakes: string } {
  const input = structuredClone(given)
  const isValid = compile(tool)
  return isValid(input) ? { input } : { mistakes: describeViolations(isValid.errors ?? [], 'the input') }
}
