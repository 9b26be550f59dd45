/** The node's embedding model, if the config names one. */
import { type Config, SetupError, splitModel } from '@turnkeep/contracts'
import { findPgvector, type NearSearch } from '@turnkeep/db'
import { loadEmbedder } from '@turnkeep/runtime'
import { Context, Effect, Layer } from 'effect'
import { query } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { indexer } from './indexer.ts'
import { withSketch } from './sketch.ts'
import { queryOf } from './terms.ts'

/** After a failure, searches go by words for this long, so that an outage does not delay every turn. */
const REST_MS = 30_000

/** A query as the model reads it. */
export type Meaning = Omit<NearSearch, 'shelves' | 'limit'>

/** Undefined when there is no model, or when it is failing or slow. */
export type MeaningOf = (text: string) => Effect.Effect<Meaning | undefined>

export const Embeddings: Context.Reference<MeaningOf> = Context.Reference<MeaningOf>('turnkeep/Embeddings', {
  defaultValue: () => () => Effect.undefined,
})

/** Vectors can be compared only if this is the same. A provider's name is the config's own, and no part of it. */
export function embeddingModelOf({ embeddings }: Config): string | null {
  return embeddings ? `${splitModel(embeddings.model).model} ${embeddings.dimensions ?? 'full'}` : null
}

const open = Effect.gen(function* () {
  const { config } = yield* ActiveConfig
  const model = embeddingModelOf(config)
  if (!config.embeddings || model === null) return yield* Embeddings
  const { minSimilarity, timeout } = config.embeddings
  const embed = yield* loadEmbedder(config.providers, config.embeddings)
  const pgvector = yield* query(findPgvector).pipe(
    Effect.mapError((error) => new SetupError(`Lost the database while starting (${error.message}).`)),
  )
  yield* Effect.logInfo('Search is hybrid', {
    model: config.embeddings.model,
    pgvector: pgvector !== undefined,
  })
  yield* indexer(model, embed)

  let restsUntil = 0
  return Effect.fnUntraced(
    function* (text: string) {
      if (performance.now() < restsUntil) return undefined
      const [vector = []] = yield* embed([text], timeout)
      return { ...withSketch(vector), model, minSimilarity, pgvector }
    },
    Effect.catch(({ message, refused }) => {
      if (!refused) restsUntil = performance.now() + REST_MS
      return Effect.as(Effect.logWarning('Searching by words alone', { reason: message }), undefined)
    }),
  )
})

export const embeddings: Layer.Layer<never, SetupError, NodeServices> = Layer.effect(Embeddings, open)

/** For a tool, which must do this before its transaction begins. */
export function embedQuery(query: string): Effect.Effect<Meaning | undefined> {
  return Embeddings.use((meaningOf) => meaningOf(queryOf(query).text))
}
