/**
 * What the database forbids this node. Each heartbeat reads it, and the first heartbeat comes before any work
 * starts.
 */
import type { Restrictions } from '@turnkeep/db'
import { Effect } from 'effect'
import { Hints } from '../hints/hints.ts'
import { NodeStatus } from './node.ts'

const HELD_WARNING =
  'The database was restored and is held: no turns, schedules, connectors or deliveries run until "turnkeep hold release".'
export const OUTDATED_WARNING =
  'The database’s schema is newer than this node, which claims no more turns: upgrade it.'

/** Whether the node may take turns and background jobs from the queue. */
export function mayTakeJobs({ restrictions }: NodeStatus['Service']): boolean {
  return !restrictions.isHeld && !restrictions.isOutdated
}

/** Does nothing while the database is held. */
export function unlessHeld<E, R>(work: Effect.Effect<unknown, E, R>): Effect.Effect<void, E, R | NodeStatus> {
  return NodeStatus.use(({ restrictions }) => (restrictions.isHeld ? Effect.void : Effect.asVoid(work)))
}

export const applyRestrictions = Effect.fnUntraced(function* (
  now: Restrictions,
): Effect.fn.Return<void, never, NodeStatus | Hints> {
  const [status, hints] = [yield* NodeStatus, yield* Hints]
  const before = status.restrictions
  status.restrictions = now
  if (now.isOutdated && !before.isOutdated) yield* Effect.logWarning(OUTDATED_WARNING)
  if (now.isHeld && !before.isHeld) yield* Effect.logWarning(HELD_WARNING)
  if (now.isHeld || !before.isHeld) return
  yield* Effect.logInfo('The database was released')
  hints.deliver({ kind: 'released', key: 'database' })
})
