import { mapList } from '@turnkeep/contracts'
import { listAudit } from '@turnkeep/db'
import { Effect } from 'effect'
import { workspaceOf } from '../../access/caller.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'

const auditHandlers: Handlers<'audit.list'> = {
  'audit.list': (caller, input) =>
    query((db) => listAudit(db, workspaceOf(caller, input.workspace), input)).pipe(
      Effect.map(
        mapList(({ workspaceId, createdAt, ...entry }) => ({
          ...entry,
          workspace: workspaceId,
          at: createdAt.toISOString(),
        })),
      ),
    ),
}

/** Reads the audit log. Any feature writes to it with the query `insertAudit`. */
export const auditFeature: Feature<keyof typeof auditHandlers> = {
  handlers: auditHandlers,
}
