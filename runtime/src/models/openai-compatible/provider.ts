/** Chat Completions, as Ollama, vLLM, llama.cpp and OpenRouter speak it. */
import type { ProviderConfig } from '@turnkeep/contracts'
import { providerOf } from '../exchange.ts'
import type { Provider } from '../model.ts'
import { openAiClient, openAiRefusal } from '../openai/client.ts'
import { toBody } from './body.ts'
import { readChunks } from './chunks.ts'

export function openAiCompatible(config: Extract<ProviderConfig, { type: 'openai-compatible' }>): Provider {
  const client = openAiClient(config.baseUrl, config)
  return providerOf({
    toBody,
    send: (body, signal) => client.chat.completions.create(body, { signal }),
    read: readChunks,
    refusal: openAiRefusal,
  })
}
