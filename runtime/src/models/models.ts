/** The service that opens the config's providers, and finds a model by its `provider/model` reference. */
import { type Provider, type ProviderConfig, splitModel } from '@turnkeep/contracts'
import { Context, Effect, Layer } from 'effect'
import type { OpenProvider } from './providers/adapter.ts'
import { openProvider } from './providers/registry.ts'

export interface Model {
  /** The model's name at its provider, without `provider/`. */
  name: string
  provider: OpenProvider
  config: ProviderConfig
  /** To be masked in whatever the provider says. */
  secrets: readonly string[]
}

export class Models extends Context.Service<Models, { find(reference: string): Model }>()('turnkeep/Models') {
  static layer(
    configs: Record<string, ProviderConfig>,
    inCode: Record<string, Provider> = {},
    secrets: readonly string[] = [],
  ): Layer.Layer<Models> {
    const load = Effect.promise(async () => {
      const providers = new Map<string, Omit<Model, 'name'>>()
      for (const [name, config] of Object.entries(configs)) {
        providers.set(name, { config, secrets, provider: await openProvider(name, config, inCode) })
      }
      return Models.of({
        find(reference) {
          const { provider, model } = splitModel(reference)
          const found = providers.get(provider)
          if (!found) throw new Error(`The config has no provider for ${reference}`)
          return { name: model, provider: found.provider, config: found.config, secrets }
        },
      })
    })
    return Layer.effect(Models, load)
  }
}
