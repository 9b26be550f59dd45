import type { Alert } from '@turnkeep/contracts'
import { type AlertRow, closeAlert, findAlert, insertAudit, listAlerts } from '@turnkeep/db'
import { Effect } from 'effect'
import { workspaceOf } from '../../access/caller.ts'
import { notFound } from '../../access/refusal.ts'
import { type Handlers, mapList } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'

function toAlert({ workspaceId, createdAt, closedAt, ...alert }: AlertRow): Alert {
  return {
    ...alert,
    workspace: workspaceId,
    createdAt: createdAt.toISOString(),
    closedAt: closedAt?.toISOString() ?? null,
  }
}

export const alertHandlers: Handlers<'alerts.list' | 'alerts.close'> = {
  'alerts.list': (caller, input) =>
    query((db) => listAlerts(db, workspaceOf(caller, input.workspace), input.closed, input)).pipe(
      Effect.map(mapList(toAlert)),
    ),

  'alerts.close': (caller, { id }) =>
    transaction(async ({ db }) => {
      const alert = await findAlert(db, workspaceOf(caller), id)
      if (!alert) throw notFound('alert', id)
      const closed = alert.closedAt === null && (await closeAlert(db, alert, caller.principal))
      if (!closed) return toAlert(alert)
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
