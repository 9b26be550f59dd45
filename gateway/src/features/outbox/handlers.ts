import type { Delivery } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import {
  closeAlert,
  findDelivery,
  insertAudit,
  listDeliveries,
  lockConversation,
  type QueuedDelivery,
  retryDeadLetter,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { notFound, refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'

function toDelivery(row: QueuedDelivery): Delivery {
  const { id, conversationId, turnId, surface, address, kind, status, receipts, failures, error } = row
  return {
    id,
    workspace: row.workspaceId,
    conversationId,
    turnId,
    surface,
    address,
    kind,
    status,
    parts: status === 'delivered' ? receipts.length : row.parts && row.parts.length + row.files.length,
    receipts,
    failures,
    error,
    createdAt: row.createdAt.toISOString(),
    nextTryAt: status === 'pending' && row.nodeId === null ? row.dueAt.toISOString() : null,
    endedAt: row.endedAt?.toISOString() ?? null,
  }
}

export const deliveryHandlers: Handlers<'deliveries.list' | 'deliveries.get' | 'deliveries.retry'> = {
  'deliveries.list': (caller, input) =>
    query((db) => listDeliveries(db, visibleTo(caller, 'delivery', input.workspace), input)).pipe(
      Effect.map(mapList(toDelivery)),
    ),

  'deliveries.get': (caller, { id }) =>
    query(async (db) => {
      const found = await findDelivery(db, visibleTo(caller, 'delivery'), id)
      if (!found) throw notFound('delivery', id)
      return toDelivery(found)
    }),

  'deliveries.retry': (caller, { id }) =>
    transaction(async ({ db, hint }) => {
      const found = await findDelivery(db, visibleTo(caller, 'delivery'), id)
      if (!found) throw notFound('delivery', id)
      const { workspaceId, conversationId, surface } = found
      if (conversationId !== null) await lockConversation(db, { id: conversationId, workspaceId })
      const revived = await retryDeadLetter(db, found)
      if (!revived) throw refuse('conflict', 'This delivery is not a dead letter, so it needs no retry.')
      const [actor, target] = [caller.principal, found.id]
      await closeAlert(db, { workspaceId, kind: 'dead_letter', target }, actor)
      await insertAudit(db, { workspaceId, actor, what: 'delivery.retried', target, detail: { surface } })
      hint({ kind: 'delivery', key: 'due' })
      return toDelivery(revived)
    }),
}
