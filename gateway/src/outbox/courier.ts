/** Each gateway claims what is due, a dead node's deliveries too, and sends each in a fiber of its own. */
import type { SetupError } from '@turnkeep/contracts'
import { type ClaimedDelivery, claimDeliveries, removeOldDeliveries } from '@turnkeep/db'
import { Effect, Latch, Layer } from 'effect'
import { Hints } from '../hints/hints.ts'
import { every, tolerate } from '../node/chores.ts'
import { Self } from '../node/self.ts'
import { query, type Store } from '../store.ts'
import { openSurfaces } from '../surfaces/surfaces.ts'
import { deliver } from './deliver.ts'

const POLL_MS = 1000
/** With no surfaces there is only what an earlier config left behind. */
const IDLE_POLL_MS = 30_000
/** A surface with this many under way gets no more, so that one that hangs holds up no other. */
const BATCH = 16
const KEPT_DAYS = 30
const PRUNE_MS = 3_600_000

const run = Effect.fnUntraced(function* (folder: string) {
  const [{ id: nodeId, config }, hints] = [yield* Self, yield* Hints]
  const surfaces = yield* openSurfaces(config, folder)
  const sending = new Map<string, string>()
  const due = Latch.makeUnsafe()
  yield* hints.listen('delivery', 'due', () => due.openUnsafe())

  const send = Effect.fnUntraced(function* (held: ClaimedDelivery) {
    const waitMs = yield* deliver(held, surfaces.get(held.surface)).pipe(
      Effect.ensuring(Effect.sync(() => sending.delete(held.id))),
    )
    due.openUnsafe()
    if (waitMs !== undefined && waitMs < POLL_MS) yield* Effect.delay(due.open, waitMs + 1)
  })

  const claim = Effect.gen(function* () {
    const busy = [...sending.values()]
    const fullSurfaces = [...new Set(busy)].filter(
      (name) => busy.filter((each) => each === name).length >= BATCH,
    )
    const wanted = { nodeId, sending: [...sending.keys()], fullSurfaces, limit: BATCH }
    const claimed = yield* query((db) => claimDeliveries(db, wanted))
    for (const held of claimed) {
      sending.set(held.id, held.surface)
      yield* Effect.forkScoped(tolerate('Delivering', send(held)))
    }
    if (claimed.length === BATCH) due.openUnsafe()
  })

  yield* due.close.pipe(
    Effect.andThen(tolerate('Claiming deliveries', claim)),
    Effect.andThen(Effect.timeoutOption(due.await, surfaces.size > 0 ? POLL_MS : IDLE_POLL_MS)),
    Effect.forever,
    Effect.forkScoped,
  )
  const prune = query((db) => removeOldDeliveries(db, KEPT_DAYS))
  yield* every(PRUNE_MS, 'Removing old deliveries', prune)
})

export function courier(folder: string): Layer.Layer<never, SetupError, Store | Hints | Self> {
  return Layer.effectDiscard(run(folder))
}
