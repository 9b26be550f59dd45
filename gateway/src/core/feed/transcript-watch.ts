/** Tells listeners that a transcript has grown: by hint, and by one poll for all in case the hint is lost. */
import { readLastSeqs } from '@turnkeep/db'
import { Context, Effect, Layer, type Scope } from 'effect'
import type { StoreServices } from '../database/store.ts'
import { query } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { every } from '../node/worker.ts'

const POLL_MS = 1000

const watch = Effect.gen(function* () {
  const hints = yield* Hints
  const watchers = new Set<{ id: string; advance(lastSeq: number): void }>()

  const poll = Effect.gen(function* () {
    if (watchers.size === 0) return
    const rows = yield* query((db) => readLastSeqs(db, [...new Set([...watchers].map(({ id }) => id))]))
    const lastSeqs = new Map(rows.map(({ id, lastSeq }) => [id, lastSeq]))
    for (const { id, advance } of watchers) advance(lastSeqs.get(id) ?? 0)
  })
  yield* every(POLL_MS, 'Watching conversations', poll)

  const onGrowth = Effect.fnUntraced(function* (id: string, listener: (lastSeq: number) => void) {
    let known = 0
    function advance(lastSeq: number): void {
      if (lastSeq <= known) return
      known = lastSeq
      listener(lastSeq)
    }
    const watcher = { id, advance }
    watchers.add(watcher)
    yield* Effect.addFinalizer(() => Effect.sync(() => watchers.delete(watcher)))
    yield* hints.listen('appended', id, (hint) => advance(hint.lastSeq))
  })
  return { onGrowth }
})

export class TranscriptWatch extends Context.Service<
  TranscriptWatch,
  {
    onGrowth(
      conversationId: string,
      listener: (lastSeq: number) => void,
    ): Effect.Effect<void, never, Scope.Scope>
  }
>()('turnkeep/Watch') {
  static readonly layer: Layer.Layer<TranscriptWatch, never, StoreServices> = Layer.effect(
    TranscriptWatch,
    watch,
  )
}
