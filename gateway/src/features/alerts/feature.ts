import type { Alert } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import { type AlertRow, closeAlert, findAlert, insertAudit, listAlerts } from '@turnkeep/db'
import { Effect } from 'effect'
import { workspaceOf } from '../../access/caller.ts'
import { notFound } from '../../access/refusal.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'

function toAlert({ workspaceId, createdAt, closedAt, ...alert }: AlertRow): Alert {
  return {
    ...alert,
    workspace: workspaceId,
    createdAt: createdAt.toISOString(),
    closedAt: closedAt?.toISOString() ?? null,
  }
}

const alertHandlers: Handlers<'alerts.list' | 'alerts.close'> = {
  'alerts.list': (caller, input) =>
    query((db) => listAlerts(db, workspaceOf(caller, input.workspace), input.closed, input)).pipe(
      Effect.map(mapList(toAlert)),
    ),

  'alerts.close': (caller, { id }) =>
    transaction(async ({ db }) => {
      const alert = await findAlert(db, workspaceOf(caller), id)
      if (!alert) throw notFound('alert', id)
      const closed = alert.closedAt === null && (await closeAlert(db, alert, caller.principal))
      // Someone else may have closed the alert since it was read.
      if (!closed) return toAlert((await findAlert(db, alert.workspaceId, id)) ?? alert)
      const { workspaceId, kind } = closed
      await insertAudit(db, {
        workspaceId,
        actor: caller.principal,
        what: 'alert.closed',
        target: closed.id,
        detail: { kind },
      })
      return toAlert(closed)
    }),
}

/** Lists and closes alerts. Any feature raises one with the query `raiseAlert`. */
export const alertsFeature: Feature<keyof typeof alertHandlers> = {
  handlers: alertHandlers,
}
