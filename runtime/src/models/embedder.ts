import {
  type Config,
  type EmbeddingsConfig,
  quote,
  SetupError,
  splitModel,
  suggest,
} from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Embed } from './providers/adapter.ts'
import { loadAdapter, typesWithEmbeddings } from './providers/registry.ts'

const invalidModel = (problem: string): Effect.Effect<never, SetupError> =>
  Effect.fail(new SetupError(`embeddings.model: ${problem}`))

/** Opens the model that the config's `embeddings` section names. */
export const loadEmbedder = Effect.fnUntraced(function* (
  providers: Config['providers'],
  { model: reference, dimensions }: EmbeddingsConfig,
): Effect.fn.Return<Embed, SetupError> {
  const { provider: name, model } = splitModel(reference)
  const config = Object.hasOwn(providers, name) ? providers[name] : undefined
  if (!config)
    return yield* invalidModel(
      `No provider is named ${quote(name)}. ${suggest(name, Object.keys(providers))}`,
    )

  const embed = yield* Effect.promise(async () =>
    (await loadAdapter(config.type)).openEmbedder?.(config, model, dimensions),
  )
  if (embed) return embed
  const types = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(
    yield* Effect.promise(typesWithEmbeddings),
  )
  return yield* invalidModel(
    `${quote(name)} has the type ${config.type}. Name a provider of the type ${types}.`,
  )
})
