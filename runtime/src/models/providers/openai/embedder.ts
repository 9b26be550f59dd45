/** The `/embeddings` route, as OpenAI, Azure, Ollama, vLLM and llama.cpp serve it. */
import { Effect } from 'effect'
import type OpenAI from 'openai'
import { APIError } from 'openai'
import { z } from 'zod'
import { readStart } from '../../bodies.ts'
import type { Embed, EmbeddingFailed } from '../adapter.ts'
import {
  failure,
  failureOfStatus,
  failureWithoutAnswer,
  isVector,
  MAX_VECTOR_BYTES,
  normalize,
  parseAnswer,
  withinTime,
} from '../vectors.ts'
import { type OpenAiConfig, openAiClient } from './client.ts'

const EmbeddingList = z.object({ data: z.array(z.unknown()) })
const Embeddings = z.array(z.object({ index: z.int().default(0), embedding: z.custom<number[]>(isVector) }))

function toFailure(error: unknown): EmbeddingFailed {
  if (!(error instanceof APIError) || error.status === undefined) return failureWithoutAnswer(error)
  return failureOfStatus(error.status, error.message)
}

function readVectors(answer: unknown, count: number): Effect.Effect<number[][], EmbeddingFailed> {
  const listed = EmbeddingList.safeParse(answer).data?.data
  const data = listed?.length === count ? Embeddings.safeParse(listed).data : undefined
  if (!data) return Effect.fail(failure('did not give one vector for each text'))
  return Effect.succeed(
    data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => normalize(embedding)),
  )
}

export function embedderOn(client: OpenAI, model: string, dimensions: number | undefined): Embed {
  // The SDK asks for base64 otherwise, which some servers lack.
  const body = { model, encoding_format: 'float' as const, ...(dimensions && { dimensions }) }
  return (input, timeoutMs) => {
    const answer = Effect.tryPromise({
      try: async (signal) => {
        const response = await client.embeddings.create({ ...body, input }, { signal }).asResponse()
        return readStart(response, input.length * MAX_VECTOR_BYTES)
      },
      catch: toFailure,
    })
    return withinTime(timeoutMs, answer).pipe(
      Effect.flatMap((text) => parseAnswer(text, input.length)),
      Effect.flatMap((json) => readVectors(json, input.length)),
    )
  }
}

export function openAiEmbedder(
  baseUrl: string,
  config: OpenAiConfig,
  model: string,
  dimensions: number | undefined,
): Embed {
  return embedderOn(openAiClient(baseUrl, config), model, dimensions)
}
