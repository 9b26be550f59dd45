import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import { visibleSchema } from './binding.ts'

const MISTAKES_SHOWN = 5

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
    // An instance for each tool, so that one's `$id` cannot clash with another's, and all goes when the tool does.
    const ajv = /draft-0[4-7]/.test(String($schema)) ? new Ajv(options) : new Ajv2020(options)
    validate = formats.default(ajv).compile(schema)
    compiled.set(tool, validate)
  }
  return validate
}

function describe({ instancePath, message, params }: ErrorObject, whole: string): string {
  const extra: unknown = params.additionalProperty ?? params.allowedValues
  const path = instancePath.slice(1).replaceAll('/', '.') || whole
  return `${path} ${message}${extra === undefined ? '' : ` (${JSON.stringify(extra)})`}`
}

/** `whole` is what to call the value itself. */
export function describeMistakes(errors: readonly ErrorObject[], whole: string): string {
  return errors
    .slice(0, MISTAKES_SHOWN)
    .map((error) => describe(error, whole))
    .join('; ')
}

/** The input with its defaults, or what is wrong with it. */
export function validate(
  tool: ToolDefinition,
  given: ToolInput,
): { input: ToolInput } | { mistakes: string } {
  const input = structuredClone(given)
  const isValid = compile(tool)
  return isValid(input) ? { input } : { mistakes: describeMistakes(isValid.errors ?? [], 'the input') }
}
