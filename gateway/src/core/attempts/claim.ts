/**
 * A claim gives queued turns to this node. Fetching their jobs, raising their attempt numbers and removing the jobs are
 * one transaction. So no job is active while a turn runs, and the job of a turn that cannot run is simply dropped.
 * Intake makes the same claim with no job, for a turn that can start at once (`intake/early-claim.ts`).
 */
import type { ClaimedTurn, ClaimResult, ConversationState, Fetch, TurnQueue } from '@turnkeep/db'
import { claimTurns } from '@turnkeep/db'
import { Effect } from 'effect'
import type { StoreError, StoreServices } from '../database/store.ts'
import { transaction } from '../database/store.ts'
import { logFailures } from '../node/worker.ts'

export interface Claim extends ClaimResult {
  /** The fetch was full, so more jobs may be waiting. */
  more: boolean
}

/** The turn that was just claimed in a conversation with this state. */
export function claimedTurnOf({ row, open: [turn], tokenScales, windows }: ConversationState): ClaimedTurn {
  if (!turn) throw new Error('A claimed turn is not open')
  const { agent, audience, openedBy, issuer } = row
  return {
    ...turn,
    agent,
    audience,
    openedBy,
    issuer,
    tokenScales: { ...tokenScales },
    windows: { ...windows },
  }
}

/** Only these limits are used: pg-boss writes the limit into its statement, and Postgres plans each distinct one anew. */
const FETCH_LIMITS = [64, 16, 4, 1]

export const limitOf = ({ limit }: Fetch): number => FETCH_LIMITS.find((each) => each <= limit) ?? 1

export function claim(nodeId: string, fetch: Fetch): Effect.Effect<Claim, StoreError, StoreServices> {
  const limit = limitOf(fetch)
  return transaction(async (tx) => {
    const ids = await tx.queue.take(tx, { ...fetch, limit })
    const result: Claim = { claimed: [], locked: [], more: ids.length === limit }
    if (ids.length > 0) tx.withCommit(claimTurns(tx.db, ids, nodeId), (turns) => Object.assign(result, turns))
    return result
  })
}

/** Most locks on a turn are those of an intake that is about to commit. */
const LOCKED_RETRY_MS = 20

/** Enqueues new jobs for turns that a claim skipped. If the node dies first, the sweep for lost jobs enqueues them. */
export function enqueueAgain(
  queue: TurnQueue,
  turns: Claim['locked'],
): Effect.Effect<void, never, StoreServices> {
  const enqueue = transaction(async (tx) => {
    for (const turn of turns) await tx.queue.enqueue(tx.buffered, queue, turn)
    tx.hint({ kind: 'runnable', key: queue })
  })
  return Effect.delay(logFailures('Enqueueing locked turns', enqueue), LOCKED_RETRY_MS)
}
