/** Deletes what is older than the config keeps, in batches that are short enough to hold nobody up. */
import { type Deletion, expireConversations, purgeOfAudit, purgeOfExpired, purgeOfWork } from '@turnkeep/db'
import { Effect } from 'effect'
import { query, transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig, NodeStatus } from '../../core/node/node.ts'
import { mayTakeJobs } from '../../core/node/restrictions.ts'
import { every } from '../../core/node/worker.ts'

const SWEEP_MS = 3_600_000
const CONVERSATIONS = 50

const purge = Effect.fnUntraced(function* (deletions: Deletion[]) {
  for (const batch of deletions) yield* Effect.repeat(query(batch), { while: (isMore) => isMore })
})

const sweep = Effect.gen(function* () {
  if (!mayTakeJobs(yield* NodeStatus)) return
  const { conversations, work, audit } = (yield* ActiveConfig).config.retention
  if (work !== undefined) yield* purge(purgeOfWork(work))
  if (audit !== undefined) yield* purge(purgeOfAudit(audit))
  let count = 0
  for (;;) {
    if (conversations !== undefined)
      count += yield* transaction(({ db }) => expireConversations(db, conversations, CONVERSATIONS))
    // These include what an earlier sweep left half done.
    const deletions = yield* query((db) => purgeOfExpired(db, CONVERSATIONS))
    if (deletions.length === 0) break
    yield* purge(deletions)
  }
  if (count > 0) yield* Effect.logInfo('Deleted idle conversations', { count })
})

/** Deletes idle conversations, closed work and audit entries once they are older than the config keeps. */
export const retentionFeature: Feature = {
  workers: { gateway: [every(SWEEP_MS, 'Applying retention', sweep)] },
}
