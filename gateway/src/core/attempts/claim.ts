import { type ClaimedTurn, claimTurns, type Fetch } from '@turnkeep/db'
import type { Effect } from 'effect'
import { type Store, type StoreError, transaction } from '../database/store.ts'
import type { Hints } from '../hints/hints.ts'

export interface Claim {
  turns: ClaimedTurn[]
  /** The fetch was full, so more jobs may be waiting. */
  more: boolean
}

/** pg-boss writes the limit into its statement, so each different one is planned apart. */
const LIMITS = [64, 16, 4, 1]

/**
 * Fetching the jobs, raising their turns' attempt numbers and removing the jobs are one transaction.
 * So no job is active while a turn runs, and one whose turn cannot run is simply gone.
 */
export function claim(nodeId: string, fetch: Fetch): Effect.Effect<Claim, StoreError, Store | Hints> {
  const limit = LIMITS.find((each) => each <= fetch.limit) ?? 1
  return transaction(async (tx) => {
    const ids = await tx.queue.take(tx, { ...fetch, limit })
    const claimed: Claim = { turns: [], more: ids.length === limit }
    if (ids.length > 0) {
      tx.withCommit(claimTurns(tx.db, ids, nodeId), (turns) => {
        claimed.turns = turns
      })
    }
    return claimed
  })
}
