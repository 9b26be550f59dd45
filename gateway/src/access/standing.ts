/** A token is checked when a request begins. This ends the long ones whose token is revoked or expires meanwhile. */
import { removeExpiredTickets, validTokenIds } from '@turnkeep/db'
import { Context, Effect, Latch, Layer } from 'effect'
import { Hints } from '../hints/hints.ts'
import { every } from '../node/chores.ts'
import { type Refusal, refuse } from '../refusal.ts'
import { query, type Store } from '../store.ts'
import type { Caller } from './caller.ts'

const CHECK_MS = 1000
const TICKET_SWEEP_MS = 60_000

const watch = Effect.gen(function* () {
  const hints = yield* Hints
  const watched = new Set<{ tokenId: string }>()

  const check = Effect.gen(function* () {
    const ids = [...new Set([...watched].map(({ tokenId }) => tokenId))]
    if (ids.length === 0) return
    const valid = new Set(yield* query((db) => validTokenIds(db, ids)))
    for (const id of ids) if (!valid.has(id)) hints.deliver({ kind: 'revoked', key: id })
  })
  yield* every(CHECK_MS, 'Checking tokens', check)
  yield* every(TICKET_SWEEP_MS, 'Removing tickets', query(removeExpiredTickets))

  const untilLost = Effect.fnUntraced(function* ({ tokenId }: Caller) {
    if (tokenId === null) return yield* Effect.never
    const lost = Latch.makeUnsafe()
    const entry = { tokenId }
    watched.add(entry)
    yield* Effect.addFinalizer(() => Effect.sync(() => watched.delete(entry)))
    yield* hints.listen('revoked', tokenId, () => lost.openUnsafe())
    yield* lost.await
    return yield* refuse('unauthorized', 'The token was revoked or has expired. Ask an admin for a new one.')
  }, Effect.scoped)
  return { untilLost }
})

export class Standing extends Context.Service<
  Standing,
  { untilLost(caller: Caller): Effect.Effect<never, Refusal> }
>()('turnkeep/Standing') {
  static readonly layer: Layer.Layer<Standing, never, Store | Hints> = Layer.effect(Standing, watch)
}
