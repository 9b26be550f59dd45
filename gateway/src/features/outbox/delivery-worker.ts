/**
 * Each gateway claims what is due, a dead node's deliveries too, and sends each in a fiber of its own. Only the
 * gateway that listens to a surface shows work there, so that one process can keep drafts within the rate limits.
 */
import { type ClaimedDelivery, claimDeliveries, claimDrafts, removeOldDeliveries } from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect, Latch } from 'effect'
import { query } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { unlessHeld } from '../../core/node/restrictions.ts'
import { every, logFailures, startWorker } from '../../core/node/worker.ts'
import { deliver } from './deliver.ts'
import { showDelivery } from './draft-streamer.ts'
import type { DeliveryTarget } from './targets.ts'
import { DeliveryTargets } from './targets.ts'

const POLL_MS = 1000
/** With no surfaces there is only what an earlier config left behind. */
const IDLE_POLL_MS = 30_000
/** A surface with this many under way gets no more, so that one that hangs holds up no other. */
const BATCH = 16
const MAX_SHOWN = 256
const KEPT_DAYS = 30
const PRUNE_MS = 3_600_000

export const startDeliveryWorker: Effect.Effect<void, never, NodeServices | DeliveryTargets | Scope.Scope> =
  Effect.gen(function* () {
    const [{ id: nodeId }, hints, targets] = [yield* NodeInfo, yield* Hints, yield* DeliveryTargets]
    // One loop makes both kinds of claim, so that these two always hold all that the node does.
    const [sending, showing] = [new Map<string, string>(), new Map<string, string>()]
    const heldIds = (): string[] => [...sending.keys(), ...showing.keys()]
    const countAt = (busy: Map<string, string>, name: string): number =>
      [...busy.values()].filter((each) => each === name).length
    const due = Latch.makeUnsafe()
    yield* hints.listen('delivery', 'due', () => due.openUnsafe())
    yield* hints.listen('released', 'database', () => due.openUnsafe())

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
        yield* start(
          sending,
          held,
          deliver(
            held,
            targets.all().find(({ name }) => name === held.surface),
          ),
        )
      if (claimed.length === BATCH) due.openUnsafe()
    })

    const claimToShow = Effect.fnUntraced(function* (target: DeliveryTarget) {
      const room = MAX_SHOWN - countAt(showing, target.name)
      if (!target.isListening() || room === 0) return
      const claimed = yield* query((db) => claimDrafts(db, { ...target.ref, nodeId }, heldIds(), room))
      for (const held of claimed) yield* start(showing, held, showDelivery(held, target))
    })

    // A reload changes the targets, so each run reads them anew.
    const claim = Effect.andThen(claimToSend, () => Effect.forEach(targets.all(), claimToShow))
    const pause = Effect.suspend(() => Effect.sleep(targets.all().length > 0 ? POLL_MS : IDLE_POLL_MS))
    yield* startWorker({ name: 'Claiming deliveries', run: unlessHeld(claim), pause, wakeUp: due })
    const prune = query((db) => removeOldDeliveries(db, KEPT_DAYS))
    yield* every(PRUNE_MS, 'Removing old deliveries', prune)
  })
