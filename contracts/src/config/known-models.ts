import type { ProviderConfig } from './providers.ts'

export type FileKind = 'image' | 'pdf'

export interface ModelFacts {
  contextWindow: number
  accepts: FileKind[]
}

const UNKNOWN: ModelFacts = { contextWindow: 32_000, accepts: [] }

/** What the config says of a model, and otherwise what is known of it. */
export function modelFacts(provider: ProviderConfig, model: string): ModelFacts {
  const stated = Object.hasOwn(provider.models, model) ? provider.models[model] : undefined
  return {
    contextWindow: stated?.contextWindow ?? UNKNOWN.contextWindow,
    accepts: stated?.accepts ?? UNKNOWN.accepts,
  }
}
