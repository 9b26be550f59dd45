import { type Provider, type ProviderConfig, splitModel } from '@turnkeep/contracts'
import { Context, Effect, Layer } from 'effect'
import { fromCode } from './code.ts'
import { demoProvider } from './demo.ts'

export interface Model {
  /** The provider's own name for it. */
  name: string
  provider: Provider
  config: ProviderConfig
}

/** Each vendor's SDK is loaded only when the config uses it. */
export async function loadProvider(config: Exclude<ProviderConfig, { type: 'code' }>): Promise<Provider> {
  switch (config.type) {
    case 'demo':
      return demoProvider
    case 'openai':
      return (await import('./openai/provider.ts')).openAi(config)
    case 'anthropic':
      return (await import('./anthropic/provider.ts')).anthropic(config)
    case 'google':
      return (await import('./google/provider.ts')).google(config)
    case 'openai-compatible':
      return (await import('./openai-compatible/provider.ts')).openAiCompatible(config)
  }
}

export class Models extends Context.Service<Models, { find(reference: string): Model }>()('turnkeep/Models') {
  static layer(
    configs: Record<string, ProviderConfig>,
    inCode: Record<string, Provider> = {},
  ): Layer.Layer<Models> {
    const load = Effect.promise(async () => {
      const providers = new Map<string, Omit<Model, 'name'>>()
      for (const [name, config] of Object.entries(configs)) {
        const provider = config.type === 'code' ? fromCode(name, inCode[name]) : await loadProvider(config)
        providers.set(name, { config, provider })
      }
      return Models.of({
        find(reference) {
          const { provider, model } = splitModel(reference)
          const found = providers.get(provider)
          if (!found) throw new Error(`The config has no provider for ${reference}`)
          return { ...found, name: model }
        },
      })
    })
    return Layer.effect(Models, load)
  }
}
