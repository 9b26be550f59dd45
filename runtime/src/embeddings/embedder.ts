import {
  type Config,
  type EmbeddingsConfig,
  quote,
  SetupError,
  splitModel,
  suggest,
} from '@turnkeep/contracts'
import { Data, Effect } from 'effect'

/** Its message holds neither a key nor anything of the provider's answer. */
export class EmbeddingFailed extends Data.TaggedError('EmbeddingFailed')<{
  message: string
  /** The model would not take the request, so trying it again is of no use. */
  refused: boolean
}> {}

/** Gives a vector of length 1 for each text, in order. */
export type Embed = (texts: string[], timeoutMs: number) => Effect.Effect<number[][], EmbeddingFailed>

export const loadEmbedder = Effect.fnUntraced(function* (
  providers: Config['providers'],
  { model: reference, dimensions }: EmbeddingsConfig,
): Effect.fn.Return<Embed, SetupError> {
  const { provider: name, model } = splitModel(reference)
  const provider = Object.hasOwn(providers, name) ? providers[name] : undefined
  if (provider?.type !== 'openai' && provider?.type !== 'openai-compatible') {
    const problem = provider
      ? `${quote(name)} has the type ${provider.type}. Name a provider of the type openai or openai-compatible.`
      : `No provider is named ${quote(name)}. ${suggest(name, Object.keys(providers))}`
    return yield* Effect.fail(new SetupError(`embeddings.model: ${problem}`))
  }
  const { openAiEmbedder } = yield* Effect.promise(() => import('./openai.ts'))
  return openAiEmbedder(provider, model, dimensions)
})
