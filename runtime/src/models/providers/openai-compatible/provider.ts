import type { ProviderConfigOf } from '@turnkeep/contracts'
import { providerOf } from '../../exchange.ts'
import type { OpenProvider } from '../adapter.ts'
import { fromOpenAiError, openAiClient, postForStream } from '../openai/client.ts'
import { alternating, demandsAlternation } from './alternating.ts'
import { toBody } from './body.ts'
import { readChunks } from './chunks.ts'
import { ServedWindows } from './served-windows.ts'

export function openAiCompatible(config: ProviderConfigOf<'openai-compatible'>): OpenProvider {
  const client = openAiClient(config.baseUrl, config)
  const mustAlternate = new Set<string>()
  const stream = (body: ReturnType<typeof toBody>, signal: AbortSignal): Promise<Response> =>
    postForStream(client, '/chat/completions', body, signal)
  const windows = new ServedWindows(config)
  const provider = providerOf({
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
    read: (chunks, body) => readChunks(windows.watch(chunks, body)),
    toModelError: fromOpenAiError,
  })
  return { ...provider, servedWindow: (model) => windows.of(model) }
}
