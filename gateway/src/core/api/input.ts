/** Bytes become checked input here, the same for HTTP and WebSocket. */
import { type Config, check, findJsonExcess, type Mistake, parseKeepingDigits } from '@turnkeep/contracts'
import { Effect, Predicate } from 'effect'
import type { z } from 'zod'
import { type Refusal, refuse } from '../../access/refusal.ts'

/** Describing a mistake takes time, so in a larger input only the first is looked for. */
const MAX_VALUES_FULLY_CHECKED = 2000
const MISTAKES_SHOWN = 3
const MAX_PATH_CHARACTERS = 100

/** JSON that escapes all but ASCII makes a message up to three times as large, and base64 adds a third to a file. */
export function largestRequest({ limits }: Config): number {
  return limits.messageBytes * 3 + Math.ceil(limits.attachmentBytes / 3) * 4 + 65_536
}

export function tooLarge(config: Config): Refusal {
  const [request, message] = [largestRequest(config), config.limits.messageBytes]
  return refuse(
    'too_large',
    `A request may have ${request} bytes, and a message ${message}. Send it in parts.`,
  )
}

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** The fields of a request that hold an application's own data. A WebSocket frame has them under `params`. */
const DATA_FIELDS = ['context', 'inputs']

/** A long integer in those fields keeps its digits. Elsewhere, as in the bound of a schema, it must stay a number. */
function parseRequest(text: string): unknown {
  const request: unknown = JSON.parse(text)
  const fieldsOf = (parsed: unknown): unknown =>
    Predicate.hasProperty(parsed, 'params') ? parsed.params : parsed
  const fields = fieldsOf(request)
  if (!Predicate.isObject(fields) || !DATA_FIELDS.some((name) => name in fields) || !/\d{16}/.test(text))
    return request
  const exact = Object(fieldsOf(parseKeepingDigits(text)))
  for (const name of DATA_FIELDS) if (name in fields) Reflect.set(fields, name, exact[name])
  return request
}

export function parseJson(
  bytes: Uint8Array,
  parse: (text: string) => unknown = parseRequest,
): Effect.Effect<unknown, Refusal> {
  function malformed(error: unknown): Refusal {
    if (!(error instanceof SyntaxError))
      return refuse('invalid_json', 'This is not UTF-8. Send JSON in UTF-8.')
    const position = /position \d+/.exec(error.message)
    return refuse(
      'invalid_json',
      `This is not valid JSON${position ? ` at ${position}` : ''}. Send one JSON object.`,
    )
  }
  return Effect.gen(function* () {
    const text = yield* Effect.try({ try: () => utf8.decode(bytes), catch: malformed })
    const excess = findJsonExcess(text)
    if (excess) return yield* refuse('invalid_request', `The JSON ${excess}. Send bulk data as text.`)
    return yield* Effect.try({ try: () => parse(text), catch: malformed })
  })
}

function describe({ path, message }: Mistake): string {
  return path.length > 0 ? `${path.join('.').slice(0, MAX_PATH_CHARACTERS)}: ${message}` : message
}

export function checkInput<T>(schema: z.ZodType<T>, input: unknown): Effect.Effect<T, Refusal> {
  const first = check(schema, input, { stopEarly: true })
  if (first.ok) return Effect.succeed(first.value)
  const isLarge = findJsonExcess(JSON.stringify(input) ?? '', MAX_VALUES_FULLY_CHECKED) !== undefined
  const full = isLarge ? first : check(schema, input)
  const { mistakes } = full.ok ? first : full
  return refuse('invalid_request', mistakes.slice(0, MISTAKES_SHOWN).map(describe).join(' '))
}
