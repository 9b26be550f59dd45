import { type Audience, isOperator, isPrivate } from '@turnkeep/contracts'
import { insertAuditOfPrivate, insertAuditUnlessRecent, listAudit, type Ref } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, ownAudience, workspaceOf } from '../../access/caller.ts'
import { query, type Store, type StoreError } from '../database/store.ts'
import { type Handlers, mapList } from './handler.ts'

/** Records that an operator is about to see into another person's private conversation. */
export function auditOpening(
  caller: Caller,
  { id, workspaceId, audience }: Ref & { audience: Audience },
): Effect.Effect<void, StoreError, Store> {
  const actor = caller.principal
  if (!isOperator(actor.role) || !isPrivate(audience) || audience === ownAudience(caller)) return Effect.void
  const entry = { workspaceId, actor, what: 'conversation.opened', target: id, detail: { audience } }
  return query((db) => insertAuditUnlessRecent(db, entry))
}

/** Records whose private calls an operator is about to see the arguments of, in approvals, actions or grants. */
export function auditArguments(
  caller: Caller,
  calls: readonly { conversationId: string }[],
): Effect.Effect<void, StoreError, Store> {
  const actor = caller.principal
  if (!isOperator(actor.role) || calls.length === 0) return Effect.void
  const ids = calls.map(({ conversationId }) => conversationId)
  return query((db) =>
    insertAuditOfPrivate(db, { actor, what: 'arguments.opened' }, ids, ownAudience(caller)),
  )
}

export const auditHandlers: Handlers<'audit.list'> = {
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
