/** What the embedders share: the limits on an answer, their failures, and unit vectors. */
import { explainConnectionFailure } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { hasMoreValuesThan, parseJson, readStart } from '../bodies.ts'
import { ModelError } from '../model-error.ts'
import { type Embed, EmbeddingFailed } from './adapter.ts'

/** The most that pgvector stores. */
const MAX_DIMENSIONS = 16_000
const REJECTION_STATUSES = [400, 413, 422]
/** llama.cpp and Ollama say this with a 500. */
const TOO_LONG = /too large to process|(exceeds|larger than) the (max )?context|maximum context length/i

/** For each text. A number of an indented vector takes about 30 bytes. */
export const MAX_VECTOR_BYTES: number = MAX_DIMENSIONS * 40
const MAX_VALUES = MAX_DIMENSIONS + 100
const REQUESTS_AT_A_TIME = 8

/** Not `z.array`, which would describe each bad item of a long list. */
export const isVector = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length > 0 && value.length <= MAX_DIMENSIONS && value.every(Number.isFinite)

/** `what` completes "The embedding model". */
export function failure(what: string, refused = false, mayBeRefusal = false): EmbeddingFailed {
  return new EmbeddingFailed({ message: `The embedding model ${what}.`, refused, mayBeRefusal })
}

export function failureOfStatus(status: number, message: string): EmbeddingFailed {
  const isRejection = REJECTION_STATUSES.includes(status)
  if ((isRejection || status === 500) && TOO_LONG.test(message)) {
    const advice = /physical batch size/.test(message) ? '. Start llama.cpp with a larger --ubatch-size' : ''
    return failure(`refused a text as too long, with the status ${status}${advice}`, true)
  }
  return failure(`answered with the status ${status}`, isRejection, status === 500)
}

export function failureWithoutAnswer(error: unknown): EmbeddingFailed {
  const blocked = explainConnectionFailure(error)
  if (blocked) return failure(`cannot be reached (${blocked})`)
  // An SDK wraps a failure to sign in.
  const isSignIn = [error, error instanceof Error && error.cause].some((each) => each instanceof ModelError)
  return failure(
    isSignIn ? 'was not asked, because signing in to its cloud failed' : 'gave no readable answer',
  )
}

export function normalize(vector: number[]): number[] {
  const length = Math.hypot(...vector) || 1
  return vector.map((value) => Math.fround(value / length))
}

/** The JSON of an answer that should hold `count` vectors. */
export function parseAnswer(
  { text, isCut }: { text: string; isCut: boolean },
  count: number,
): Effect.Effect<unknown, EmbeddingFailed> {
  if (isCut || hasMoreValuesThan(count * MAX_VALUES, text))
    return Effect.fail(failure(`gave more than a vector of ${MAX_DIMENSIONS} numbers for each text`))
  const answer = parseJson(text)
  return answer === undefined ? Effect.fail(failure('gave no readable answer')) : Effect.succeed(answer)
}

export function withinTime<A>(
  timeoutMs: number,
  embedding: Effect.Effect<A, EmbeddingFailed>,
): Effect.Effect<A, EmbeddingFailed> {
  return Effect.timeoutOrElse(embedding, {
    duration: timeoutMs,
    orElse: () => Effect.fail(failure(`took more than ${timeoutMs} ms`)),
  })
}

/** For an API that takes one text in a request. `vectorIn` picks the vector from an answer's JSON. */
export function embedOneByOne(
  post: (text: string, signal: AbortSignal) => Promise<Response>,
  vectorIn: (answer: unknown) => unknown,
): Embed {
  const embedText = Effect.fnUntraced(function* (text: string) {
    const { ok, status, body } = yield* Effect.tryPromise({
      async try(signal) {
        const response = await post(text, signal)
        return { ok: response.ok, status: response.status, body: await readStart(response, MAX_VECTOR_BYTES) }
      },
      catch: failureWithoutAnswer,
    })
    if (!ok) return yield* failureOfStatus(status, body.text)
    const vector = vectorIn(yield* parseAnswer(body, 1))
    return isVector(vector) ? normalize(vector) : yield* failure('did not give one vector for each text')
  })
  return (texts, timeoutMs) =>
    withinTime(timeoutMs, Effect.forEach(texts, embedText, { concurrency: REQUESTS_AT_A_TIME }))
}
