import { type Audience, isOperator } from '@turnkeep/contracts'
import { insertAuditOfPrivate, insertAuditUnlessRecent, type Ref, type Writer } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, ownAudience } from '../../access/caller.ts'
import { isReadingOthersPrivateData } from '../../access/data-classes.ts'
import { query, type Store, type StoreError } from '../database/store.ts'

/**
 * Records that an operator is about to see the arguments of calls in other people's private conversations, in
 * approvals, actions or grants.
 */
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

/** Records that an operator is about to see into another person's private conversation. */
export async function recordOpening(
  db: Writer,
  caller: Caller,
  { id, workspaceId, audience }: Ref & { audience: Audience },
): Promise<void> {
  if (!isReadingOthersPrivateData(caller, audience)) return
  const actor = caller.principal
  await insertAuditUnlessRecent(db, {
    workspaceId,
    actor,
    what: 'conversation.opened',
    target: id,
    detail: { audience },
  })
}

/** `recordOpening`, in a commit of its own. */
export function auditOpening(
  caller: Caller,
  conversation: Ref & { audience: Audience },
): Effect.Effect<void, StoreError, Store> {
  return query((db) => recordOpening(db, caller, conversation))
}
