import type { Delivery } from '@turnkeep/contracts'
import {
  closeAlert,
  findDelivery,
  insertAudit,
  listDeliveries,
  lockConversation,
  type QueuedDelivery,
  reviveDelivery,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { reachOf } from '../access/caller.ts'
import { type Handlers, mapList } from '../api/handler.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'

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
    query((db) => listDeliveries(db, reachOf(caller, input.workspace), input)).pipe(
      Effect.map(mapList(toDelivery)),
    ),

  'deliveries.get': (caller, { id }) =>
    query(async (db) => {
      const found = await findDelivery(db, reachOf(caller), id)
      if (!found) throw notFound('delivery', id)
      return toDelivery(found)
    }),

  'deliveries.retry': (caller, { id }) =>
    transaction(async ({ tx, hint }) => {
      const found = await findDelivery(tx, reachOf(caller), id)
      if (!found) throw notFound('delivery', id)
      const { workspaceId, conversationId, surface } = found
      if (conversationId !== null) await lockConversation(tx, { id: conversationId, workspaceId })
      const revived = await reviveDelivery(tx, found)
      if (!revived) throw refuse('conflict', 'This delivery is not a dead letter, so it needs no retry.')
      const [actor, target] = [caller.principal, found.id]
      await closeAlert(tx, { workspaceId, kind: 'dead_letter', target }, actor)
      await insertAudit(tx, { workspaceId, actor, what: 'delivery.retried', target, detail: { surface } })
      hint({ kind: 'delivery', key: 'due' })
      return toDelivery(revived)
    }),
}
