/** Compiles a JSON Schema, which takes as long as its author likes. Only the config's own are compiled outside a task. */
import { Ajv, type Options, type ValidateFunction } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import { toJavaScriptPattern } from './patterns.ts'

/** Ajv needs `code` only to write a validator to a file. */
const regExp = Object.assign((pattern: string) => new RegExp(toJavaScriptPattern(pattern) ?? pattern, 'u'), {
  code: 'regExp',
})

const options: Options = {
  strict: false,
  strictNumbers: true,
  allErrors: true,
  ownProperties: true,
  inlineRefs: false,
  validateSchema: false,
  logger: false,
  // In floating point, 19.99 is not quite a multiple of 0.01.
  multipleOfPrecision: 6,
  code: { regExp },
}

export const DRAFTS = [Ajv, Ajv2020] as const
type Draft = (typeof DRAFTS)[number]

const schemaCheckers = new Map<Draft, Ajv>()

/** What checks schemas against their draft. Making one takes far longer than compiling an ordinary schema. */
export function schemaCheckerFor(draft: Draft): Ajv {
  const checker = schemaCheckers.get(draft) ?? new draft(options)
  void checker.validateSchema({})
  schemaCheckers.set(draft, checker)
  return checker
}

/** Throws if the schema is not a valid one. With `useDefaults`, validating fills defaults into the value. */
export function compileSchema(given: Record<string, unknown>, useDefaults: boolean): ValidateFunction {
  // `$async` would make the validator answer with a promise, which is always truthy.
  const { $schema, $async: _, ...schema } = given
  const draft = /draft-0[4-7]/.test(String($schema)) ? Ajv : Ajv2020
  void schemaCheckerFor(draft).validateSchema(schema, true)
  // Each schema has its own Ajv, so that `$id`s cannot clash, and the memory is freed with the validator.
  return formats.default(new draft({ ...options, useDefaults })).compile(schema)
}
