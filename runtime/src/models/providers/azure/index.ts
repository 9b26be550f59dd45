/** Azure OpenAI's v1 API, which is OpenAI's Responses API with a deployment's name in place of a model's. */
import type { ProviderAdapter } from '../adapter.ts'

export const adapter: ProviderAdapter<'azure'> = {
  open: async (_name, config) => (await import('./provider.ts')).azure(config),
  probe: async (name, config, models) => (await import('./provider.ts')).probeAzure(name, config, models),
  openEmbedder: async (config, model, dimensions) =>
    (await import('./provider.ts')).azureEmbedder(config, model, dimensions),
}
