/** A sender's JSON Schema. Its patterns and references can take any time to check, so that happens on a side thread. */
import { createRequire } from 'node:module'
import type { ErrorObject } from 'ajv'
import { Data, Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import { sideThread } from '../tools/side-thread.ts'
import { describeMistakes } from '../tools/validation.ts'

/** For the thread's turn to come, and for it to start and compile. */
const STARTING_MS = 30_000
const CHECKING_MS = 5000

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
export class Unchecked extends Data.TaggedError('Unchecked') {}

function check(schema: string, json?: string): Effect.Effect<Answer, Unchecked> {
  return Effect.tryPromise({
    async try(signal) {
      const thread = sideThread<{ schema: string } | { json: string }, Answer>(script())
      // A timer, because `AbortSignal.any` does not keep an `AbortSignal.timeout` from being collected.
      const late = new AbortController()
      const stop = AbortSignal.any([signal, late.signal])
      let timer = setTimeout(() => late.abort(), STARTING_MS)
      try {
        const compiled = await thread.ask({ schema }, stop)
        if (json === undefined || compiled.fault) return compiled
        clearTimeout(timer)
        timer = setTimeout(() => late.abort(), CHECKING_MS)
        return await thread.ask({ json }, stop)
      } finally {
        clearTimeout(timer)
        await thread.end()
      }
    },
    catch: () => new Unchecked(),
  })
}

/** An application sends the same few schemas again and again. */
const sound = new LRUCache<string, true>({ max: 200 })

/** Undefined for a schema that is valid. */
export const findSchemaError: (schema: string) => Effect.Effect<string | undefined, Unchecked> =
  Effect.fnUntraced(function* (schema) {
    if (sound.get(schema)) return undefined
    const { fault } = yield* check(schema)
    if (!fault) sound.set(schema, true)
    return fault
  })

/** Undefined for JSON that fits. */
export function mistakesIn(json: string, schema: string): Effect.Effect<string | undefined, Unchecked> {
  return Effect.flatMap(check(schema, json), ({ errors }) =>
    errors ? Effect.succeed(describeMistakes(errors, 'the reply') || undefined) : new Unchecked(),
  )
}
