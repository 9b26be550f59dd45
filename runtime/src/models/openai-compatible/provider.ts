/** Chat Completions, as Ollama, vLLM, llama.cpp and OpenRouter speak it. */
import type { Provider, ProviderConfig } from '@turnkeep/contracts'
import { providerOf } from '../exchange.ts'
import { openAiClient, openAiRefusal } from '../openai/client.ts'
import { alternating, demandsAlternation } from './alternating.ts'
import { toBody } from './body.ts'
import { readChunks } from './chunks.ts'

export function openAiCompatible(config: Extract<ProviderConfig, { type: 'openai-compatible' }>): Provider {
  const client = openAiClient(config.baseUrl, config)
  const mustAlternate = new Set<string>()
  return providerOf({
    toBody,
    async send(body, signal) {
      if (!mustAlternate.has(body.model)) {
        try {
          return await client.chat.completions.create(body, { signal })
        } catch (error) {
          if (!demandsAlternation(error)) throw error
          mustAlternate.add(body.model)
        }
      }
      return client.chat.completions.create({ ...body, messages: alternating(body.messages) }, { signal })
    },
    read: readChunks,
    refusal: openAiRefusal,
  })
}
