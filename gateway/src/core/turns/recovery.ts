/** Finds the turns that nobody is working on. Every node does this, and none waits for a busy conversation. */
import { orphanedTurns, type TurnRef, type TurnRow, turnsPastRateLimit, turnsWithoutJob } from '@turnkeep/db'
import { Effect, Layer } from 'effect'
import { query, type Store, type StoreError, transaction } from '../database/store.ts'
import type { Hints } from '../hints/hints.ts'
import { Membership } from '../node/membership.ts'
import { every, logFailures } from '../node/worker.ts'
import { onceWorkIsDue, pollPause, type Workload } from '../node/workload.ts'
import { isOwnedBy } from './fence.ts'
import { changeTurn, type LockedConversation } from './locked-conversation.ts'

const BATCH = 1000
const ORPHAN_SWEEP_MS = 1000
const PAUSE_SWEEP_MS = 1000
const JOB_SWEEP_MS = 5000

/** Takes a turn from the attempt that holds it, if it still does, and makes it runnable again. */
export const requeue = Effect.fnUntraced(function* (
  holder: TurnRef,
  reason: 'crashed' | 'released',
): Effect.fn.Return<void, StoreError, Store | Hints> {
  const moved = yield* transaction((tx) =>
    changeTurn(
      tx,
      holder,
      async (conversation, turn) => isOwnedBy(turn, holder) && conversation.move(turn, { type: reason }),
      { skipLocked: reason === 'crashed' },
    ),
  )
  if (!moved) return
  const fields = { conversationId: holder.conversationId, turnId: holder.id, reason }
  if (moved.error) yield* Effect.logWarning('Turn failed', { ...fields, code: moved.error.code })
  else yield* Effect.logInfo('Turn is back in the queue', fields)
})

const recoverOrphans = Effect.gen(function* () {
  const orphans = yield* query((db) => orphanedTurns(db, BATCH))
  yield* Effect.forEach(orphans, (turn) => requeue(turn, 'crashed'), { concurrency: 4, discard: true })
})

export const restoreJobs: Effect.Effect<void, StoreError, Store | Hints> = Effect.gen(function* () {
  for (const lost of yield* query((db) => turnsWithoutJob(db, BATCH))) {
    yield* transaction((tx) =>
      changeTurn(
        tx,
        lost,
        async (conversation, turn) => turn.status === 'queued' && conversation.enqueue(turn),
        {
          skipLocked: true,
        },
      ),
    )
  }
})

const endPauses = Effect.gen(function* () {
  for (const rested of yield* query((db) => turnsPastRateLimit(db, BATCH))) {
    // The attempt tells this pause from a later one.
    const wake = async (conversation: LockedConversation, turn: TurnRow): Promise<unknown> =>
      turn.waitingFor === 'model' &&
      turn.attempt === rested.attempt &&
      conversation.move(turn, { type: 'woken' })
    yield* transaction((tx) => changeTurn(tx, rested, wake, { skipLocked: true }))
  }
})

export const recovery: Layer.Layer<never, never, Store | Hints | Membership | Workload> = Layer.effectDiscard(
  Effect.gen(function* () {
    const { deaths } = yield* Membership
    yield* every(JOB_SWEEP_MS, 'Restoring jobs', onceWorkIsDue(restoreJobs))
    yield* every(PAUSE_SWEEP_MS, 'Ending pauses', onceWorkIsDue(endPauses))
    yield* deaths.close.pipe(
      Effect.andThen(logFailures('Recovering turns', recoverOrphans)),
      Effect.andThen(Effect.raceFirst(deaths.await, pollPause(ORPHAN_SWEEP_MS))),
      Effect.forever,
      Effect.forkScoped,
    )
  }),
)
