/**
 * Ollama and llama.cpp run a model with a window of their own choosing, and say which. Each is known by the first chunk
 * of its answer, and is then asked.
 *
 * Ollama drops the older messages of a prompt that is too long, and says nothing. Its window can be asked for only
 * while the model is loaded. So the first chunk is held back until the prompt is known to have fitted. If it did not,
 * the call fails as any other overflow does.
 */
import { type ProviderConfigOf, withoutEndSlash } from '@turnkeep/contracts'
import { z } from 'zod'
import { tokensIn } from '../../../context/tokens.ts'
import { parseJson, readStart } from '../../bodies.ts'
import { ModelError } from '../../model-error.ts'

interface Body {
  model: string
  messages: unknown
  tools?: unknown
}
type Config = ProviderConfigOf<'openai-compatible'>

/** Ollama gives no model a smaller window unless it is told to. */
const SMALLEST_WINDOW = 2048
const MAX_ANSWER_BYTES = 262_144
const TIMEOUT_MS = 3000
const ASK_AGAIN_MS = 60_000

const Window = z.int().min(1000)
const LoadedModels = z.object({
  models: z.array(z.object({ name: z.string(), context_length: Window.optional().catch(undefined) })),
})
const Properties = z.object({ default_generation_settings: z.object({ n_ctx: Window }) })

/** Undefined if the server does not answer, as behind a proxy that passes only `/v1` on. */
function ask({ baseUrl, apiKey, headers }: Config, path: string): Promise<unknown> {
  return fetch(withoutEndSlash(baseUrl).replace(/\/v1$/, '') + path, {
    headers: { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...headers },
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then(async (response) => parseJson((await readStart(response, MAX_ANSWER_BYTES)).text))
    .catch(() => undefined)
}

const withoutTag = (name: string): string => name.toLowerCase().replace(/:latest$/, '')

async function askOllama(config: Config, model: string): Promise<number | undefined> {
  const loaded = LoadedModels.safeParse(await ask(config, '/api/ps')).data?.models
  return loaded?.find(({ name }) => withoutTag(name) === withoutTag(model))?.context_length
}

async function askLlamaCpp(config: Config, model: string): Promise<number | undefined> {
  const windowAt = async (path: string): Promise<number | undefined> =>
    Properties.safeParse(await ask(config, path)).data?.default_generation_settings.n_ctx
  // A server with several models answers only for a named one.
  return (await windowAt('/props')) ?? windowAt(`/props?model=${encodeURIComponent(model)}`)
}

const withoutFiles = (key: string, value: unknown): unknown =>
  key === 'image_url' || key === 'file' ? undefined : value

export class ServedWindows {
  readonly #config: Config
  readonly #byModel = new Map<string, { tokens: number | undefined; askedAt: number }>()

  constructor(config: Config) {
    this.#config = config
  }

  of(model: string): number | undefined {
    return this.#byModel.get(model)?.tokens
  }

  /** Passes the chunks on, unless they are Ollama's answer to a prompt that it has cut. */
  async *watch(chunks: AsyncIterable<unknown>, body: Body): AsyncGenerator<unknown> {
    let isFirst = true
    for await (const chunk of chunks) {
      const fingerprint: unknown = isFirst && Object(chunk).system_fingerprint
      if (fingerprint === 'fp_ollama') await this.#refuseIfCut(body)
      else if (typeof fingerprint === 'string' && /^b\d+-\w+$/.test(fingerprint))
        await this.#learn(body.model, askLlamaCpp, ASK_AGAIN_MS)
      isFirst = false
      yield chunk
    }
  }

  async #learn(model: string, askServer: typeof askOllama, maxAgeMs: number): Promise<void> {
    const askedAt = performance.now()
    const known = this.#byModel.get(model)
    if (known && askedAt - known.askedAt < maxAgeMs) return
    this.#byModel.set(model, { tokens: (await askServer(this.#config, model)) ?? known?.tokens, askedAt })
  }

  async #refuseIfCut({ model, messages, tools }: Body): Promise<void> {
    const tokens = tokensIn(JSON.stringify([messages, tools], withoutFiles))
    await this.#learn(model, askOllama, tokens > SMALLEST_WINDOW ? 0 : ASK_AGAIN_MS)
    const window = this.of(model)
    if (!window || tokens <= window) return
    const diagnosis = `The prompt has about ${tokens} tokens, and Ollama runs this model with a window of ${window}: raise OLLAMA_CONTEXT_LENGTH on its server.`
    throw new ModelError({ code: 'context_overflow', diagnosis, retryable: false, window })
  }
}
