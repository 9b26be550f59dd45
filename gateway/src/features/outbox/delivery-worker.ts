/**
 * Each gateway claims what is due, a dead node's deliveries too, and sends each in a fiber of its own. Only the
 * gateway that listens to a surface shows work there, so that one process can keep drafts within the rate limits.
 */
import type { SetupError } from '@turnkeep/contracts'
import { type ClaimedDelivery, claimDeliveries, claimDrafts, removeOldDeliveries } from '@turnkeep/db'
import { Effect, Latch, Layer } from 'effect'
import { query, type Store } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import type { Reloads } from '../../core/node/reloads.ts'
import { unlessHeld } from '../../core/node/status.ts'
import { every, logFailures } from '../../core/node/worker.ts'
import { outgoingWebhooks } from '../outgoing-webhooks/sending.ts'
import type { OpenedSurface } from '../surfaces/opened.ts'
import { Surfaces } from '../surfaces/surfaces.ts'
import { deliver } from './deliver.ts'
import { showDelivery } from './draft-streamer.ts'

const POLL_MS = 1000
/** With no surfaces there is only what an earlier config left behind. */
const IDLE_POLL_MS = 30_000
/** A surface with this many under way gets no more, so that one that hangs holds up no other. */
const BATCH = 16
const MOST_SHOWN = 256
const KEPT_DAYS = 30
const PRUNE_MS = 3_600_000

const run = Effect.gen(function* () {
  const [{ id: nodeId }, hints, surfaces] = [yield* Self, yield* Hints, yield* Surfaces]
  const webhooks = yield* outgoingWebhooks
  // One loop makes both kinds of claim, so that these two always hold all that the node does.
  const [sending, showing] = [new Map<string, string>(), new Map<string, string>()]
  const heldIds = (): string[] => [...sending.keys(), ...showing.keys()]
  const countAt = (busy: Map<string, string>, name: string): number =>
    [...busy.values()].filter((each) => each === name).length
  const due = Latch.makeUnsafe()
  yield* hints.listen('delivery', 'due', () => due.openUnsafe())

  function start<R>(
    busy: Map<string, string>,
    held: ClaimedDelivery,
    work: Effect.Effect<number | undefined, never, R>,
  ) {
    busy.set(held.id, held.surface)
    const finish = Effect.gen(function* () {
      const waitMs = yield* Effect.ensuring(
        work,
        Effect.sync(() => busy.delete(held.id)),
      )
      hints.publish({ kind: 'delivery', key: 'due' })
      if (waitMs !== undefined && waitMs < POLL_MS) yield* Effect.delay(due.open, waitMs + 1)
    })
    return Effect.forkScoped(logFailures('Delivering', finish))
  }

  const claimToSend = Effect.gen(function* () {
    const fullSurfaces = [...new Set(sending.values())].filter((name) => countAt(sending, name) >= BATCH)
    const wanted = { nodeId, sending: heldIds(), fullSurfaces, limit: BATCH }
    const claimed = yield* query((db) => claimDeliveries(db, wanted))
    for (const held of claimed)
      yield* start(sending, held, deliver(held, surfaces.get(held.surface) ?? webhooks.get(held.surface)))
    if (claimed.length === BATCH) due.openUnsafe()
  })

  const claimToShow = Effect.fnUntraced(function* (opened: OpenedSurface) {
    const room = MOST_SHOWN - countAt(showing, opened.name)
    if (!opened.isListening() || room === 0) return
    const claimed = yield* query((db) => claimDrafts(db, { ...opened.ref, nodeId }, heldIds(), room))
    for (const held of claimed) yield* start(showing, held, showDelivery(held, opened))
  })

  // A reload changes both maps, so each round reads them anew.
  const claim = Effect.andThen(claimToSend, () => Effect.forEach([...surfaces.values()], claimToShow))
  const round = Effect.gen(function* () {
    due.closeUnsafe()
    yield* logFailures('Claiming deliveries', unlessHeld(claim))
    yield* Effect.timeoutOption(due.await, surfaces.size + webhooks.size > 0 ? POLL_MS : IDLE_POLL_MS)
  })
  yield* Effect.forkScoped(Effect.forever(round))
  const prune = query((db) => removeOldDeliveries(db, KEPT_DAYS))
  yield* every(PRUNE_MS, 'Removing old deliveries', prune)
})

export const deliveryWorker: Layer.Layer<never, SetupError, Store | Hints | Self | Surfaces | Reloads> =
  Layer.effectDiscard(run)
