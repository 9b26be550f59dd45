/** Bytes become checked input here, the same for HTTP and WebSocket. */
import { type Config, check, MAX_JSON_DEPTH, type Mistake, measureJson } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { z } from 'zod'
import { type Refusal, refuse } from '../../access/refusal.ts'

const MAX_VALUES = 100_000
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

/** Checking costs time and memory for each value, and a stack frame for each level. */
function checkShape(root: unknown): Effect.Effect<void, Refusal> {
  const { depth, values } = measureJson(root, MAX_VALUES)
  if (depth > MAX_JSON_DEPTH)
    return refuse('invalid_request', `The JSON nests more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`)
  if (values > MAX_VALUES)
    return refuse('invalid_request', `The JSON holds more than ${MAX_VALUES} values. Send bulk data as text.`)
  return Effect.void
}

const utf8 = new TextDecoder('utf-8', { fatal: true })

export function parseJson(bytes: Uint8Array): Effect.Effect<unknown, Refusal> {
  function malformed(error: unknown): Refusal {
    if (!(error instanceof SyntaxError))
      return refuse('invalid_json', 'This is not UTF-8. Send JSON in UTF-8.')
    const position = /position \d+/.exec(error.message)
    return refuse(
      'invalid_json',
      `This is not valid JSON${position ? ` at ${position}` : ''}. Send one JSON object.`,
    )
  }
  return Effect.try({ try: (): unknown => JSON.parse(utf8.decode(bytes)), catch: malformed }).pipe(
    Effect.tap(checkShape),
  )
}

function describe({ path, message }: Mistake): string {
  return path.length > 0 ? `${path.join('.').slice(0, MAX_PATH_CHARACTERS)}: ${message}` : message
}

export function checkInput<T>(schema: z.ZodType<T>, input: unknown): Effect.Effect<T, Refusal> {
  const result = check(schema, input)
  if (result.ok) return Effect.succeed(result.value)
  return refuse('invalid_request', result.mistakes.slice(0, MISTAKES_SHOWN).map(describe).join(' '))
}
