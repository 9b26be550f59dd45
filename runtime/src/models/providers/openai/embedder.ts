/** The `/embeddings` route, as OpenAI, Ollama, vLLM and llama.cpp serve it. */
import { explainConnectionFailure } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { APIError } from 'openai'
import { z } from 'zod'
import { hasMoreValuesThan, parseJson, readStart } from '../../bodies.ts'
import { type Embed, EmbeddingFailed } from '../adapter.ts'
import { type OpenAiConfig, openAiClient } from './client.ts'

/** The most that pgvector stores. */
const MAX_DIMENSIONS = 16_000
const REJECTION_STATUSES = [400, 413, 422]
/** llama.cpp and Ollama say this with a 500. */
const TOO_LONG = /too large to process|(exceeds|larger than) the (max )?context|maximum context length/i

/** For each text. A number of an indented vector takes about 30 bytes. */
const MAX_BYTES = MAX_DIMENSIONS * 40
const MAX_VALUES = MAX_DIMENSIONS + 100

/** Not `z.array`, which would describe each bad item of a long list. */
const isVector = (value: unknown): boolean =>
  Array.isArray(value) && value.length > 0 && value.length <= MAX_DIMENSIONS && value.every(Number.isFinite)

const EmbeddingList = z.object({ data: z.array(z.unknown()) })
const Embeddings = z.array(z.object({ index: z.int().default(0), embedding: z.custom<number[]>(isVector) }))

function failure(what: string, refused = false, mayBeRefusal = false): EmbeddingFailed {
  return new EmbeddingFailed({ message: `The embedding model ${what}.`, refused, mayBeRefusal })
}

function toFailure(error: unknown): EmbeddingFailed {
  const blocked = explainConnectionFailure(error)
  if (blocked) return failure(`cannot be reached (${blocked})`)
  if (!(error instanceof APIError) || error.status === undefined) return failure('gave no readable answer')
  const { status, message } = error
  const isRejection = REJECTION_STATUSES.includes(status)
  if ((isRejection || status === 500) && TOO_LONG.test(message)) {
    const advice = /physical batch size/.test(message) ? '. Start llama.cpp with a larger --ubatch-size' : ''
    return failure(`refused a text as too long, with the status ${status}${advice}`, true)
  }
  return failure(`answered with the status ${status}`, isRejection, status === 500)
}

function normalize(vector: number[]): number[] {
  const length = Math.hypot(...vector) || 1
  return vector.map((value) => Math.fround(value / length))
}

function readVectors(
  { text, isCut }: { text: string; isCut: boolean },
  count: number,
): Effect.Effect<number[][], EmbeddingFailed> {
  if (isCut || hasMoreValuesThan(count * MAX_VALUES, text))
    return Effect.fail(failure(`gave more than a vector of ${MAX_DIMENSIONS} numbers for each text`))
  const answer = parseJson(text)
  if (answer === undefined) return Effect.fail(failure('gave no readable answer'))
  const listed = EmbeddingList.safeParse(answer).data?.data
  const data = listed?.length === count ? Embeddings.safeParse(listed).data : undefined
  if (!data) return Effect.fail(failure('did not give one vector for each text'))
  return Effect.succeed(
    data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => normalize(embedding)),
  )
}

export function openAiEmbedder(
  baseUrl: string,
  config: OpenAiConfig,
  model: string,
  dimensions: number | undefined,
): Embed {
  const client = openAiClient(baseUrl, config)
  // The SDK asks for base64 otherwise, which some servers lack.
  const body = { model, encoding_format: 'float' as const, ...(dimensions && { dimensions }) }
  return (input, timeoutMs) =>
    Effect.tryPromise({
      try: async (signal) => {
        const response = await client.embeddings.create({ ...body, input }, { signal }).asResponse()
        return readStart(response, input.length * MAX_BYTES)
      },
      catch: toFailure,
    }).pipe(
      Effect.timeoutOrElse({
        duration: timeoutMs,
        orElse: () => Effect.fail(failure(`took more than ${timeoutMs} ms`)),
      }),
      Effect.flatMap((answer) => readVectors(answer, input.length)),
    )
}
