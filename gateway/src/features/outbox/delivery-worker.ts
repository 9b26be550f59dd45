/**
 * The last step of a message: posting the reply. A delivery is a row that was committed together with its cause, such
 * as the end of a turn. Every gateway runs this worker, which claims the deliveries that are due and sends each in a
 * fiber of its own (`deliver.ts`).
 *
 * A delivery is claimed by one node at a time. If that node dies, another claims the delivery and goes on. The
 * deliveries of one conversation are sent one after another, in order.
 *
 * The worker also claims the replies of running turns, to stream their drafts (`draft-streamer.ts`). Only the gateway
 * that listens to a surface does that, so that one process can keep the edits within the platform's rate limits.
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
import { streamDraft } from './draft-streamer.ts'
import type { DeliveryTarget } from './targets.ts'
import { DeliveryTargets } from './targets.ts'

const POLL_MS = 1000
/** The poll interval when the config has no surfaces. Only an earlier config can have left deliveries then. */
const IDLE_POLL_MS = 30_000
/**
 * The most deliveries that one query claims. A surface with this many in flight gets no more, so that a surface that
 * hangs delays no other.
 */
const BATCH_SIZE = 16
const MAX_DRAFTS_PER_SURFACE = 256
const RETENTION_DAYS = 30
const PRUNE_INTERVAL_MS = 3_600_000

export const startDeliveryWorker: Effect.Effect<void, never, NodeServices | DeliveryTargets | Scope.Scope> =
  Effect.gen(function* () {
    const [{ id: nodeId }, hints, targets] = [yield* NodeInfo, yield* Hints, yield* DeliveryTargets]
    // Surface names by delivery id. One loop makes both kinds of claim, so these two maps always list every delivery
    // that this node is working on.
    const [sending, streaming] = [new Map<string, string>(), new Map<string, string>()]
    const activeIds = (): string[] => [...sending.keys(), ...streaming.keys()]
    const countForSurface = (active: Map<string, string>, name: string): number =>
      [...active.values()].filter((each) => each === name).length
    const wakeUp = Latch.makeUnsafe()
    yield* hints.listen('delivery', 'due', () => wakeUp.openUnsafe())
    yield* hints.listen('released', 'database', () => wakeUp.openUnsafe())

    /** Runs `work` in a fiber. `work` returns the milliseconds until a retry, if one is needed. */
    function runInFiber<R>(
      active: Map<string, string>,
      delivery: ClaimedDelivery,
      work: Effect.Effect<number | undefined, never, R>,
    ) {
      active.set(delivery.id, delivery.surface)
      const finish = Effect.gen(function* () {
        const waitMs = yield* Effect.ensuring(
          work,
          Effect.sync(() => active.delete(delivery.id)),
        )
        // The next delivery of the same conversation may now be claimed.
        hints.publish({ kind: 'delivery', key: 'due' })
        // A retry that is due before the next poll gets its own timer.
        if (waitMs !== undefined && waitMs < POLL_MS) yield* Effect.delay(wakeUp.open, waitMs + 1)
      })
      return Effect.forkScoped(logFailures('Delivering', finish))
    }

    const claimToSend = Effect.gen(function* () {
      const fullSurfaces = [...new Set(sending.values())].filter(
        (name) => countForSurface(sending, name) >= BATCH_SIZE,
      )
      const wanted = { nodeId, sending: activeIds(), fullSurfaces, limit: BATCH_SIZE }
      const claimed = yield* query((db) => claimDeliveries(db, wanted))
      for (const delivery of claimed)
        yield* runInFiber(
          sending,
          delivery,
          deliver(
            delivery,
            targets.all().find(({ name }) => name === delivery.surface),
          ),
        )
      if (claimed.length === BATCH_SIZE) wakeUp.openUnsafe()
    })

    const claimToStream = Effect.fnUntraced(function* (target: DeliveryTarget) {
      const freeSlots = MAX_DRAFTS_PER_SURFACE - countForSurface(streaming, target.name)
      if (!target.isListening() || freeSlots === 0) return
      const claimed = yield* query((db) => claimDrafts(db, { ...target.ref, nodeId }, activeIds(), freeSlots))
      for (const delivery of claimed) yield* runInFiber(streaming, delivery, streamDraft(delivery, target))
    })

    // A reload changes the targets, so each run reads them anew.
    const claim = Effect.andThen(claimToSend, () => Effect.forEach(targets.all(), claimToStream))
    const pause = Effect.suspend(() => Effect.sleep(targets.all().length > 0 ? POLL_MS : IDLE_POLL_MS))
    yield* startWorker({ name: 'Claiming deliveries', run: unlessHeld(claim), pause, wakeUp })
    const prune = query((db) => removeOldDeliveries(db, RETENTION_DAYS))
    yield* every(PRUNE_INTERVAL_MS, 'Removing old deliveries', prune)
  })
