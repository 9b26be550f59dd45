/** The `/embeddings` route, as OpenAI, Ollama, vLLM and llama.cpp serve it. */
import { Effect } from 'effect'
import { APIError } from 'openai'
import { z } from 'zod'
import { type Embed, EmbeddingFailed } from '../adapter.ts'
import { type OpenAiConfig, openAiClient } from './client.ts'

/** The most that pgvector stores. */
const MAX_DIMENSIONS = 16_000
const REJECTION_STATUSES = [400, 413, 422]

const EmbeddingResponse = z.object({
  data: z.array(
    z.object({ index: z.int().default(0), embedding: z.array(z.number()).min(1).max(MAX_DIMENSIONS) }),
  ),
})

function failure(what: string, refused = false): EmbeddingFailed {
  return new EmbeddingFailed({ message: `The embedding model ${what}.`, refused })
}

function toFailure(error: unknown): EmbeddingFailed {
  if (!(error instanceof APIError) || error.status === undefined) return failure('gave no readable answer')
  return failure(`answered with the status ${error.status}`, REJECTION_STATUSES.includes(error.status))
}

function normalize(vector: number[]): number[] {
  const length = Math.hypot(...vector) || 1
  return vector.map((value) => Math.fround(value / length))
}

function readVectors(answer: unknown, count: number): Effect.Effect<number[][], EmbeddingFailed> {
  const data = EmbeddingResponse.safeParse(answer).data?.data
  if (data?.length !== count) return Effect.fail(failure('did not give one vector for each text'))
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
      try: (signal) => client.embeddings.create({ ...body, input }, { signal }),
      catch: toFailure,
    }).pipe(
      Effect.timeoutOrElse({
        duration: timeoutMs,
        orElse: () => Effect.fail(failure(`took more than ${timeoutMs} ms`)),
      }),
      Effect.flatMap((answer) => readVectors(answer, input.length)),
    )
}
