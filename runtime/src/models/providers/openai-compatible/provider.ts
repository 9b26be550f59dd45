import type { Provider, ProviderConfigOf } from '@turnkeep/contracts'
import { providerOf } from '../../exchange.ts'
import { fromOpenAiError, openAiClient, postForStream } from '../openai/client.ts'
import { alternating, demandsAlternation } from './alternating.ts'
import { toBody } from './body.ts'
import { readChunks } from './chunks.ts'
import { unlessPromptWasCut } from './ollama.ts'

export function openAiCompatible(config: ProviderConfigOf<'openai-compatible'>): Provider {
  const client = openAiClient(config.baseUrl, config)
  const mustAlternate = new Set<string>()
  const stream = (body: ReturnType<typeof toBody>, signal: AbortSignal): Promise<Response> =>
    postForStream(client, '/chat/completions', body, signal)
  return providerOf({
    toBody,
    async send(body, signal) {
      if (!mustAlternate.has(body.model)) {
        try {
          return await stream(body, signal)
        } catch (error) {
          if (!demandsAlternation(error)) throw error
          mustAlternate.add(body.model)
        }
      }
      return stream({ ...body, messages: alternating(body.messages) }, signal)
    },
    read: (chunks, body) => readChunks(unlessPromptWasCut(chunks, body, config)),
    toModelError: fromOpenAiError,
  })
}
