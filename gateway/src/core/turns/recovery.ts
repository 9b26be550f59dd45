/** Finds turns that nobody is working on, and makes them runnable again. Every node does this, and skips locked conversations. */
import type { Config } from '@turnkeep/contracts'
import {
  orphanedTurns,
  readOpenActions,
  type TurnRef,
  type TurnRow,
  turnsPastRateLimit,
  turnsWithoutJob,
} from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect } from 'effect'
import type { StoreServices } from '../database/store.ts'
import { query, type StoreError, transaction } from '../database/store.ts'
import { Membership } from '../node/membership.ts'
import { ActiveConfig } from '../node/node.ts'
import { every, startWorker } from '../node/worker.ts'
import { onceWorkIsDue, pollPause, type Workload } from '../node/workload.ts'
import { isOwnedBy } from './fence.ts'
import { changeTurn, type LockedConversation } from './locked-conversation.ts'

const BATCH = 1000
const ORPHAN_SWEEP_MS = 1000
const RATE_LIMIT_SWEEP_MS = 1000
const JOB_SWEEP_MS = 5000

interface NodeDeath {
  config: Config
  isNodeFrozen: boolean
}

/**
 * The tools whose code runs on a node's main thread, and with which the turn had a call open when its node froze, or died
 * for the second time. The next node would do the same, whether it repeated the call or the model made a new one.
 */
async function toolsToBar(
  { db }: LockedConversation,
  turn: TurnRow,
  { config, isNodeFrozen }: NodeDeath,
): Promise<string[]> {
  if (!isNodeFrozen && turn.crashes === 0) return []
  const open = (await readOpenActions(db, turn)).filter(({ status }) => status !== 'waiting')
  const runsInNode = (name: string): boolean => ['module', 'code'].includes(config.tools[name]?.type ?? '')
  return [...new Set(open.map(({ tool }) => tool))].filter(runsInNode)
}

/** Takes a turn from the attempt that owns it, if that attempt still does, and makes the turn runnable again. */
export const requeue = Effect.fnUntraced(function* (
  owner: TurnRef,
  reason: 'crashed' | 'released',
  death?: NodeDeath,
): Effect.fn.Return<void, StoreError, StoreServices> {
  async function takeTurn(conversation: LockedConversation, turn: TurnRow): Promise<TurnRow | false> {
    if (!isOwnedBy(turn, owner)) return false
    const barredTools = death && (await toolsToBar(conversation, turn, death))
    return conversation.move(turn, reason === 'crashed' ? { type: reason, barredTools } : { type: reason })
  }
  const moved = yield* transaction((tx) =>
    changeTurn(tx, owner, takeTurn, { skipLocked: reason === 'crashed' }),
  )
  if (!moved) return
  const fields = { conversationId: owner.conversationId, turnId: owner.id, reason }
  if (moved.error) yield* Effect.logWarning('Turn failed', { ...fields, code: moved.error.code })
  else if (moved.barredTools)
    yield* Effect.logWarning('Turn goes on without tools that may have stopped its node', {
      ...fields,
      tools: moved.barredTools,
    })
  else yield* Effect.logInfo('Turn is back in the queue', fields)
})

const recoverOrphans = Effect.gen(function* () {
  const orphans = yield* query((db) => orphanedTurns(db, BATCH))
  const { config } = yield* ActiveConfig
  yield* Effect.forEach(
    orphans,
    ({ isNodeFrozen, ...turn }) => requeue(turn, 'crashed', { config, isNodeFrozen }),
    { concurrency: 4, discard: true },
  )
})

export const restoreJobs: Effect.Effect<void, StoreError, StoreServices> = Effect.gen(function* () {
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

const wakeRateLimitedTurns = Effect.gen(function* () {
  for (const due of yield* query((db) => turnsPastRateLimit(db, BATCH))) {
    // A later wait of the same turn has a higher attempt number.
    const wake = async (conversation: LockedConversation, turn: TurnRow): Promise<unknown> =>
      turn.waitingFor === 'model' &&
      turn.attempt === due.attempt &&
      conversation.move(turn, { type: 'woken' })
    yield* transaction((tx) => changeTurn(tx, due, wake, { skipLocked: true }))
  }
})

export const startRecovery: Effect.Effect<
  void,
  never,
  StoreServices | ActiveConfig | Membership | Workload | Scope.Scope
> = Effect.gen(function* () {
  const { deaths } = yield* Membership
  yield* every(JOB_SWEEP_MS, 'Restoring jobs', onceWorkIsDue(restoreJobs))
  yield* every(RATE_LIMIT_SWEEP_MS, 'Waking rate-limited turns', onceWorkIsDue(wakeRateLimitedTurns))
  yield* startWorker({
    name: 'Recovering turns',
    run: recoverOrphans,
    pause: pollPause(ORPHAN_SWEEP_MS),
    wakeUp: deaths,
  })
})
