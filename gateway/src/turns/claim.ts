import { type ClaimedTurn, claimTurns, type Fetch } from '@turnkeep/db'
import type { Unit } from '../store.ts'

export interface Claim {
  turns: ClaimedTurn[]
  /** The fetch was full, so more jobs may be waiting. */
  more: boolean
}

/**
 * Fetching the jobs, raising their turns' attempt numbers and removing the jobs are one transaction.
 * So no job is active while a turn runs, and one whose turn cannot run is simply gone.
 */
export async function claim({ tx, queue }: Unit, nodeId: string, fetch: Fetch): Promise<Claim> {
  const ids = await queue.take(tx, fetch)
  return {
    turns: ids.length > 0 ? await claimTurns(tx, ids, nodeId) : [],
    more: ids.length === fetch.limit,
  }
}
