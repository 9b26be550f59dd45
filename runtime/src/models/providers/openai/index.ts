/** OpenAI's Responses API. Requests tell OpenAI to store nothing. */
import { type ProviderConfigOf, vendors, withoutEndSlash } from '@turnkeep/contracts'
import { probeModelList } from '../../probe.ts'
import type { ProviderAdapter } from '../adapter.ts'

/** The address before `/responses`. An address with no path gets `/v1`. */
function baseUrlOf({ baseUrl = vendors.openai.origin }: ProviderConfigOf<'openai'>): string {
  const url = new URL(baseUrl)
  if (url.pathname === '/') url.pathname = '/v1'
  return url.href
}

export const adapter: ProviderAdapter<'openai'> = {
  open: async (_name, config) => (await import('./provider.ts')).openAi(baseUrlOf(config), config),
  probe: (name, config) =>
    probeModelList(name, `${withoutEndSlash(baseUrlOf(config))}/models`, {
      ...(config.apiKey && { authorization: `Bearer ${config.apiKey}` }),
      ...config.headers,
    }),
  openEmbedder: async (config, model, dimensions) =>
    (await import('./embedder.ts')).openAiEmbedder(baseUrlOf(config), config, model, dimensions),
}
