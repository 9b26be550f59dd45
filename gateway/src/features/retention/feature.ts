/** Deletion goes in small batches, so that no statement keeps its locks for long. */
import {
  type Deletion,
  deletionsForAudit,
  deletionsForExpired,
  deletionsForRootCounts,
  deletionsForWork,
  expireConversations,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { query, transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig, NodeStatus } from '../../core/node/node.ts'
import { mayTakeJobs } from '../../core/node/restrictions.ts'
import { every } from '../../core/node/worker.ts'

const SWEEP_INTERVAL_MS = 3_600_000
const CONVERSATIONS_PER_BATCH = 50

const runDeletions = Effect.fnUntraced(function* (deletions: Deletion[]) {
  for (const batch of deletions) yield* Effect.repeat(query(batch), { while: (hasMore) => hasMore })
})

const sweep = Effect.gen(function* () {
  if (!mayTakeJobs(yield* NodeStatus)) return
  const { conversations, work, audit } = (yield* ActiveConfig).config.retention
  yield* runDeletions(deletionsForRootCounts)
  if (work !== undefined) yield* runDeletions(deletionsForWork(work))
  if (audit !== undefined) yield* runDeletions(deletionsForAudit(audit))
  let count = 0
  for (;;) {
    if (conversations !== undefined)
      count += yield* transaction(({ db }) => expireConversations(db, conversations, CONVERSATIONS_PER_BATCH))
    // This also finds conversations that an earlier sweep marked as expired but did not finish deleting.
    const deletions = yield* query((db) => deletionsForExpired(db, CONVERSATIONS_PER_BATCH))
    if (deletions.length === 0) break
    yield* runDeletions(deletions)
  }
  if (count > 0) yield* Effect.logInfo('Deleted idle conversations', { count })
})

/**
 * Deletes idle conversations, closed work and audit entries once they are older than the config's `retention` allows.
 */
export const retentionFeature: Feature = {
  workers: { gateway: [every(SWEEP_INTERVAL_MS, 'Applying retention', sweep)] },
}
