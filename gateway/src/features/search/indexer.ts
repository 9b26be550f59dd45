/**
 * Embeds memories and passages in the background. Any number of nodes can do so at once, as each claims its own batch.
 */
import {
  claimUnembedded,
  compareWithPeers,
  type Embedded,
  releaseUnembedded,
  saveEmbeddings,
  type Unembedded,
} from '@turnkeep/db'
import { type Embed, EmbeddingFailed } from '@turnkeep/runtime'
import { Effect, Schedule, type Scope } from 'effect'
import { query, type Store } from '../../core/database/store.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { every, logFailures } from '../../core/node/worker.ts'
import { withSketch } from './sketch.ts'

const POLL_MS = 500
const ITEMS_PER_BATCH = 16
const TIMEOUT_MS = 60_000
/** If a node dies, the items that it had claimed can be claimed again after this long. */
const LEASE_MS = 90_000
const backoff = Schedule.min([Schedule.exponential(POLL_MS), Schedule.spaced('1 minute')])

/** A server's 500 is blamed on a text once it has given it this often for that text, and served another each time. */
const FAILURES_TO_BLAME_A_TEXT = 3

/** If the model fails on a batch but not on a harmless text, the batch is halved until the text to blame is found. */
function embedAll(embed: Embed, items: Unembedded[], tries = 1): Effect.Effect<Embedded[], EmbeddingFailed> {
  const isolateRefusedItems = Effect.fnUntraced(function* (error: EmbeddingFailed) {
    if (!error.refused && !error.mayBeRefusal) return yield* error
    // If this fails too, the fault is in the server or the config, and no item is blamed.
    yield* embed(['test'], TIMEOUT_MS)
    if (items.length > 1) {
      const half = Math.ceil(items.length / 2)
      return [
        ...(yield* embedAll(embed, items.slice(0, half))),
        ...(yield* embedAll(embed, items.slice(half))),
      ]
    }
    if (error.refused || tries >= FAILURES_TO_BLAME_A_TEXT)
      return items.map(({ id }) => ({ id, error: error.message }))
    yield* Effect.sleep(POLL_MS * tries)
    return yield* embedAll(embed, items, tries + 1)
  })
  return embed(
    items.map(({ text }) => text),
    TIMEOUT_MS,
  ).pipe(
    Effect.map((vectors) => items.map(({ id }, at) => ({ id, ...withSketch(vectors[at] ?? []) }))),
    Effect.catch(isolateRefusedItems),
  )
}

/** Returns false if no item was waiting to be embedded. */
const embedBatch = Effect.fnUntraced(function* (model: string, embed: Embed) {
  const { id: nodeId } = yield* NodeInfo
  // While a change of model rolls out, nodes with different models would keep replacing each other's vectors, at a
  // cost.
  const others = yield* query((db) => compareWithPeers(db, nodeId, 'embeddings', model))
  if (others.some((other) => other !== model)) {
    return yield* new EmbeddingFailed({
      message: 'A running node embeds with another model.',
      refused: false,
    })
  }
  const items = yield* query((db) => claimUnembedded(db, model, ITEMS_PER_BATCH, LEASE_MS))
  if (items.length === 0) return false
  const release = query((db) =>
    releaseUnembedded(
      db,
      items.map(({ id }) => id),
    ),
  )
  const outcomes = yield* Effect.onError(embedAll(embed, items), () =>
    logFailures('Releasing items', release),
  )
  yield* query((db) => saveEmbeddings(db, model, outcomes))
  for (const outcome of outcomes) {
    if ('error' in outcome) yield* Effect.logWarning('An item will be found only by its words', outcome)
  }
  return true
})

const warn = ({ message }: EmbeddingFailed): Effect.Effect<void> =>
  Effect.logWarning('Embedding has to wait', { reason: message })

export function startIndexer(
  model: string,
  embed: Embed,
): Effect.Effect<void, never, Store | NodeInfo | Scope.Scope> {
  const drain = Effect.repeat(
    Effect.retry(embedBatch(model, embed).pipe(Effect.tapErrorTag('EmbeddingFailed', warn)), {
      schedule: backoff,
      while: ({ _tag }) => _tag === 'EmbeddingFailed',
    }),
    { while: (hasMore) => hasMore },
  )
  // `EmbeddingFailed` is retried without end, so only failures of the database can reach the worker.
  return every(POLL_MS, 'Embedding', Effect.catchTag(drain, 'EmbeddingFailed', Effect.die))
}
