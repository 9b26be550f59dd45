/**
 * A turn stores the groups that its sender had when they wrote, and work can go on long after. So a gateway keeps
 * asking the platform about those who have such work, and stores what `access/standing.ts` must know.
 */
import { groupMembersWithWork, setGroupAbsences } from '@turnkeep/db'
import { Effect, type Scope } from 'effect'
import { query, type Store } from '../../core/database/store.ts'
import { every } from '../../core/node/worker.ts'
import type { OpenedSurface } from './opened.ts'
import { absencesOf, lookUpUser } from './senders.ts'
import { Surfaces } from './surfaces.ts'

const CHECK_INTERVAL_MS = 300_000

const checkGroups = Effect.fnUntraced(function* (opened: OpenedSurface) {
  const { ref, issuer, name } = opened
  for (const user of yield* query((db) => groupMembersWithWork(db, ref.workspaceId, issuer))) {
    const found = yield* Effect.catch(lookUpUser(opened, user), () =>
      Effect.as(Effect.logWarning('A person’s groups could not be looked up', { surface: name }), undefined),
    )
    if (found)
      yield* query((db) =>
        setGroupAbsences(db, ref.workspaceId, { issuer, user }, absencesOf(opened, found.groups)),
      )
  }
})

const checkAllGroups = Surfaces.use((surfaces) =>
  Effect.forEach(
    [...surfaces.values()].filter(({ groups }) => groups.length > 0),
    checkGroups,
  ),
)

export const watchGroups: Effect.Effect<void, never, Surfaces | Store | Scope.Scope> = every(
  CHECK_INTERVAL_MS,
  'Checking people’s groups',
  checkAllGroups,
)
