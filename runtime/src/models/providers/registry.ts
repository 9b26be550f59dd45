/** The one list of model providers. Each is a folder beside this file, loaded only when it is needed. */
import type { Provider, ProviderConfig, ProviderType } from '@turnkeep/contracts'
import { withSchemaFallback } from '../../output/native-fallback.ts'
import type { OpenProvider, Probe, ProviderAdapter } from './adapter.ts'

/** A type that `ProviderConfig` accepts does not compile until it has a line here. */
const registry: { [T in ProviderType]: () => Promise<{ adapter: ProviderAdapter<T> }> } = {
  anthropic: () => import('./anthropic/index.ts'),
  azure: () => import('./azure/index.ts'),
  bedrock: () => import('./bedrock/index.ts'),
  code: () => import('./code/index.ts'),
  demo: () => import('./demo/index.ts'),
  google: () => import('./google/index.ts'),
  openai: () => import('./openai/index.ts'),
  'openai-compatible': () => import('./openai-compatible/index.ts'),
  vertex: () => import('./vertex/index.ts'),
}

export async function loadAdapter<T extends ProviderType>(type: T): Promise<ProviderAdapter<T>> {
  return (await registry[type]()).adapter
}

export async function openProvider(
  name: string,
  config: ProviderConfig,
  inCode: Record<string, Provider> = {},
): Promise<OpenProvider> {
  const provider = await (await loadAdapter(config.type)).open(name, config, inCode)
  return { ...provider, ...withSchemaFallback(provider) }
}

export async function probeProvider(
  name: string,
  config: ProviderConfig,
  models: readonly string[],
): Promise<Probe> {
  return (await loadAdapter(config.type)).probe(name, config, models)
}

export async function typesWithEmbeddings(): Promise<string[]> {
  const types: string[] = []
  for (const [type, load] of Object.entries(registry)) {
    if ((await load()).adapter.openEmbedder) types.push(type)
  }
  return types
}
