/**
 * A restored database is on hold until an operator releases it. Work that was pending when the backup was taken may
 * have been done since, and would otherwise be done a second time.
 */
import { type Hold, workspacesOf } from '@turnkeep/contracts'
import { countPendingWork, findHold, insertAudit, releaseHold } from '@turnkeep/db'
import { Effect } from 'effect'
import { hasServerToken, workspaceOf } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { readAtOneMoment, transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'

function readHold(workspaceId: string | null): Api<Hold> {
  return readAtOneMoment(async (db) => {
    const hold = await findHold(db)
    return {
      held: hold !== undefined,
      backupAt: hold?.backupAt.toISOString() ?? null,
      restoredAt: hold?.restoredAt.toISOString() ?? null,
      work: await countPendingWork(db, workspaceId),
    }
  })
}

export const holdHandlers: Handlers<'hold.get' | 'hold.release'> = {
  'hold.get': (caller, { workspace }) => readHold(workspaceOf(caller, workspace)),

  'hold.release': Effect.fnUntraced(function* (caller) {
    const workspaces = workspacesOf((yield* ActiveConfig).config)
    if (!hasServerToken(caller) && workspaces.some((workspace) => workspace !== caller.workspace))
      return yield* refuse(
        'forbidden',
        'This releases other workspaces too, so it needs the server’s own token.',
      )
    yield* transaction(async ({ db }) => {
      const hold = await releaseHold(db)
      if (!hold) return
      const detail = { backupAt: hold.backupAt.toISOString() }
      const entry = { actor: caller.principal, what: 'hold.released', target: 'database', detail }
      for (const workspaceId of workspaces) await insertAudit(db, { ...entry, workspaceId })
    })
    return yield* readHold(workspaceOf(caller))
  }),
}
