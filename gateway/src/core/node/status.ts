/** What the database forbids this node. Each heartbeat brings it, the first one before any work starts. */
import type { Restraints } from '@turnkeep/db'
import { Effect } from 'effect'
import { Hints } from '../hints/hints.ts'
import { Self } from './node.ts'

const HELD =
  'The database was restored and is held: no turns, schedules, connectors or deliveries run until "turnkeep hold release".'
export const OUTDATED =
  'The database’s schema is newer than this node, which claims no more turns: upgrade it.'

/** Whether it may take turns and errands from the queue. */
export function mayTakeJobs({ restraints }: Self['Service']): boolean {
  return !restraints.isHeld && !restraints.isOutdated
}

/** Does nothing while the database is held. */
export function unlessHeld<E, R>(work: Effect.Effect<unknown, E, R>): Effect.Effect<void, E, R | Self> {
  return Self.use(({ restraints }) => (restraints.isHeld ? Effect.void : Effect.asVoid(work)))
}

export const noteRestraints = Effect.fnUntraced(function* (
  now: Restraints,
): Effect.fn.Return<void, never, Self | Hints> {
  const [{ restraints }, hints] = [yield* Self, yield* Hints]
  const before = { ...restraints }
  Object.assign(restraints, now)
  if (now.isOutdated && !before.isOutdated) yield* Effect.logWarning(OUTDATED)
  if (now.isHeld && !before.isHeld) yield* Effect.logWarning(HELD)
  if (now.isHeld || !before.isHeld) return
  yield* Effect.logInfo('The database was released')
  hints.deliver({ kind: 'runnable', key: 'turns' })
  hints.deliver({ kind: 'job', key: 'due' })
  hints.deliver({ kind: 'delivery', key: 'due' })
})
