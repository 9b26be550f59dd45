/** Validates JSON against a sender's schema. Patterns and references can take any time, so a worker thread does it. */
import { createRequire } from 'node:module'
import type { ErrorObject } from 'ajv'
import { Data, Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import { sideThread } from '../tools/side-thread.ts'
import { describeViolations } from '../tools/validation.ts'

/** The time allowed for waiting for a free thread, starting it and compiling the schema. */
const START_TIMEOUT_MS = 30_000
const CHECK_TIMEOUT_MS = 5000

const script = (): string => {
  const load = (name: string): string =>
    `require(${JSON.stringify(createRequire(import.meta.url).resolve(name))})`
  return `
    const options = { strict: false, strictNumbers: true, allErrors: true, ownProperties: true, inlineRefs: false, logger: false }
    let fits
    function answer({ schema, json }) {
      if (json !== undefined) return { errors: fits(JSON.parse(json)) ? [] : fits.errors.slice(0, 100) }
      try {
        const { $schema, $async, ...rest } = JSON.parse(schema)
        const Ajv = /draft-0[4-7]/.test($schema) ? ${load('ajv')} : ${load('ajv/dist/2020.js')}
        fits = ${load('ajv-formats')}(new Ajv(options)).compile(rest)
        return {}
      } catch (error) {
        return { fault: error.message.replace('schema is invalid: ', '').replaceAll('data/', '').slice(0, 300) }
      }
    }`
}

type Answer = { fault?: string; errors?: ErrorObject[] }

/** The check ran out of time, stack or memory. */
export class SchemaCheckFailed extends Data.TaggedError('SchemaCheckFailed') {}

function check(schema: string, json?: string): Effect.Effect<Answer, SchemaCheckFailed> {
  return Effect.tryPromise({
    async try(signal) {
      const thread = sideThread<{ schema: string } | { json: string }, Answer>(script())
      // A timer, because `AbortSignal.any` does not keep an `AbortSignal.timeout` from being collected.
      const timeout = new AbortController()
      const stop = AbortSignal.any([signal, timeout.signal])
      let timer = setTimeout(() => timeout.abort(), START_TIMEOUT_MS)
      try {
        const compiled = await thread.ask({ schema }, stop)
        if (json === undefined || compiled.fault) return compiled
        clearTimeout(timer)
        timer = setTimeout(() => timeout.abort(), CHECK_TIMEOUT_MS)
        return await thread.ask({ json }, stop)
      } finally {
        clearTimeout(timer)
        await thread.end()
      }
    },
    catch: () => new SchemaCheckFailed(),
  })
}

/** Schemas that are known to be valid. An application sends the same few again and again. */
const validSchemas = new LRUCache<string, true>({ max: 200 })

/** Undefined for a schema that is valid. */
export const findSchemaError: (schema: string) => Effect.Effect<string | undefined, SchemaCheckFailed> =
  Effect.fnUntraced(function* (schema) {
    if (validSchemas.get(schema)) return undefined
    const { fault } = yield* check(schema)
    if (!fault) validSchemas.set(schema, true)
    return fault
  })

/** Describes the schema violations. Undefined if there are none. */
export function findViolations(
  json: string,
  schema: string,
): Effect.Effect<string | undefined, SchemaCheckFailed> {
  return Effect.flatMap(check(schema, json), ({ errors }) =>
    errors ? Effect.succeed(describeViolations(errors, 'the reply') || undefined) : new SchemaCheckFailed(),
  )
}
