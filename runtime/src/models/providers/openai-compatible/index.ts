/** The Chat Completions API, as other hosts than OpenAI serve it. `quirks.ts` has their differences. */
import { withoutEndSlash } from '@turnkeep/contracts'
import { probeModelList } from '../../probe.ts'
import type { ProviderAdapter } from '../adapter.ts'

export const adapter: ProviderAdapter<'openai-compatible'> = {
  open: async (_name, config) => (await import('./provider.ts')).openAiCompatible(config),
  probe: (name, config) =>
    probeModelList(name, `${withoutEndSlash(config.baseUrl)}/models`, {
      ...(config.apiKey && { authorization: `Bearer ${config.apiKey}` }),
      ...config.headers,
    }),
  openEmbedder: async (config, model, dimensions) =>
    (await import('../openai/embedder.ts')).openAiEmbedder(config.baseUrl, config, model, dimensions),
}
