/**
 * Loads the embedding model, if the config names one. It embeds search queries, and starts the indexer for stored
 * items.
 */
import { type Config, SetupError, splitModel } from '@turnkeep/contracts'
import { findPgvector, type NearSearch } from '@turnkeep/db'
import { loadEmbedder } from '@turnkeep/runtime'
import { Context, Effect, Layer } from 'effect'
import { query } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { startIndexer } from './indexer.ts'
import { withSketch } from './sketch.ts'
import { queryOf } from './terms.ts'

/** After the model fails, searches use words alone for this long, so that an outage does not delay every turn. */
const PAUSE_AFTER_FAILURE_MS = 30_000

/** A query's vector, with the settings for comparing it to stored vectors. */
export type QueryEmbedding = Omit<NearSearch, 'indexIds' | 'limit'>

/** Gives undefined if there is no embedding model, or if the model is failing or slow. */
export type EmbedQuery = (text: string) => Effect.Effect<QueryEmbedding | undefined>

export const Embeddings: Context.Reference<EmbedQuery> = Context.Reference<EmbedQuery>(
  'turnkeep/Embeddings',
  {
    defaultValue: () => () => Effect.undefined,
  },
)

/**
 * Identifies the model and its dimensions. Two vectors can be compared only if they have the same identifier. The
 * provider's name is left out, because it is only a label in the config.
 */
export function embeddingModelOf({ embeddings }: Config): string | null {
  return embeddings ? `${splitModel(embeddings.model).model} ${embeddings.dimensions ?? 'full'}` : null
}

const loadEmbeddings = Effect.gen(function* () {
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
  yield* startIndexer(model, embed)

  let pausedUntil = 0
  return Effect.fnUntraced(
    function* (text: string) {
      if (performance.now() < pausedUntil) return undefined
      const [vector = []] = yield* embed([text], timeout)
      return { ...withSketch(vector), model, minSimilarity, pgvector }
    },
    Effect.catch(({ message, refused }) => {
      if (!refused) pausedUntil = performance.now() + PAUSE_AFTER_FAILURE_MS
      return Effect.as(Effect.logWarning('Searching by words alone', { reason: message }), undefined)
    }),
  )
})

export const embeddings: Layer.Layer<never, SetupError, NodeServices> = Layer.effect(
  Embeddings,
  loadEmbeddings,
)

/** For a tool's `prepare` step: a transaction may await only SQL, so the query is embedded before it begins. */
export function embedQuery(query: string): Effect.Effect<QueryEmbedding | undefined> {
  return Embeddings.use((embedText) => embedText(queryOf(query).text))
}
