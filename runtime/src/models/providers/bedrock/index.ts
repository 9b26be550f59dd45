/** Amazon Bedrock's Converse API, which is the same for all of its models. */
import type { ProviderAdapter } from '../adapter.ts'

export const adapter: ProviderAdapter<'bedrock'> = {
  open: async (_name, config) => (await import('./provider.ts')).bedrock(config),
  probe: async (name, config, models) => (await import('./provider.ts')).probeBedrock(name, config, models),
  openEmbedder: async (config, model, dimensions) =>
    (await import('./provider.ts')).bedrockEmbedder(config, model, dimensions),
}
