/**
 * Ollama drops the older messages of a prompt that is too long for its window, and says nothing. Its window is often
 * far smaller than the model's, and can be asked for only while the model is loaded. So the first chunk of an answer
 * is held back until the prompt is known to have fitted. If it did not, the call fails as any other overflow does.
 */
import { type ProviderConfigOf, withoutEndSlash } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import type OpenAI from 'openai'
import { z } from 'zod'
import { tokensIn } from '../../../context/tokens.ts'
import { parseJson, readStart } from '../../bodies.ts'
import { ModelError } from '../../model-error.ts'

type Body = OpenAI.ChatCompletionCreateParamsStreaming
type Config = ProviderConfigOf<'openai-compatible'>

/** Ollama gives no model a smaller window unless it is told to. */
const SMALLEST_WINDOW = 2048
const MAX_LIST_BYTES = 65_536
const TIMEOUT_MS = 3000

const LoadedModels = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.int().optional() })),
})

const isFromOllama = (chunk: unknown): boolean =>
  Predicate.hasProperty(chunk, 'system_fingerprint') && chunk.system_fingerprint === 'fp_ollama'

const withoutTag = (name: string): string => name.toLowerCase().replace(/:latest$/, '')

/** Undefined if Ollama does not say, as behind a proxy that passes only `/v1` on. */
async function windowOf(model: string, { baseUrl, apiKey, headers }: Config): Promise<number | undefined> {
  const answer = await fetch(`${withoutEndSlash(baseUrl).replace(/\/v1$/, '')}/api/ps`, {
    headers: { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...headers },
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then((response) => readStart(response, MAX_LIST_BYTES))
    .catch(() => undefined)
  const loaded = answer && LoadedModels.safeParse(parseJson(answer.text)).data?.models
  return loaded?.find(({ name }) => withoutTag(name) === withoutTag(model))?.context_length
}

const withoutFiles = (key: string, value: unknown): unknown =>
  key === 'image_url' || key === 'file' ? undefined : value

async function refuseIfCut({ model, messages, tools }: Body, config: Config): Promise<void> {
  const tokens = tokensIn(JSON.stringify([messages, tools], withoutFiles))
  const window = tokens > SMALLEST_WINDOW && (await windowOf(model, config))
  if (!window || tokens <= window) return
  const diagnosis = `The prompt has about ${tokens} tokens, and Ollama runs this model with a window of ${window}: raise OLLAMA_CONTEXT_LENGTH on its server, and set the model’s contextWindow to the same.`
  throw new ModelError({ code: 'context_overflow', diagnosis, retryable: false })
}

/** Passes the chunks on, unless they are Ollama's answer to a prompt that it has cut. */
export async function* unlessPromptWasCut(
  chunks: AsyncIterable<unknown>,
  body: Body,
  config: Config,
): AsyncGenerator<unknown> {
  let isFirst = true
  for await (const chunk of chunks) {
    if (isFirst && isFromOllama(chunk)) await refuseIfCut(body, config)
    isFirst = false
    yield chunk
  }
}
