import type { Grant } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import {
  findApproval,
  findGrant,
  type GrantView,
  insertAudit,
  listApprovals,
  listGrants,
  revokeGrant,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { notFound } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { auditArguments } from '../../core/feed/audit.ts'
import { decideApproval } from './deciding.ts'
import { toApproval } from './view.ts'

function toGrant({
  id,
  workspaceId,
  agent,
  tool,
  input,
  principal,
  grantedBy,
  createdAt,
  revokedAt,
}: GrantView): Grant {
  const times = { createdAt: createdAt.toISOString(), revokedAt: revokedAt?.toISOString() ?? null }
  return { id, workspace: workspaceId, agent, tool, input, principal, grantedBy, ...times }
}

export const approvalHandlers: Handlers<
  'approvals.list' | 'approvals.get' | 'approvals.decide' | 'grants.list' | 'grants.revoke'
> = {
  'approvals.list': (caller, input) =>
    query((db) => listApprovals(db, visibleTo(caller, 'approval', input.workspace), input, input)).pipe(
      Effect.tap(({ items }) => auditArguments(caller, items)),
      Effect.map(mapList(toApproval)),
    ),

  'approvals.get': (caller, { id }) =>
    query(async (db) => {
      const approval = await findApproval(db, visibleTo(caller, 'approval'), id)
      if (!approval) throw notFound('approval', id)
      return toApproval(approval)
    }).pipe(Effect.tap((call) => auditArguments(caller, [call]))),

  'approvals.decide': (caller, decision) =>
    decideApproval({ ...caller, visibility: visibleTo(caller, 'approval') }, decision).pipe(
      Effect.tap((call) => auditArguments(caller, [call])),
      Effect.map(toApproval),
    ),

  'grants.list': (caller, input) =>
    query((db) => listGrants(db, visibleTo(caller, 'conversation', input.workspace), input, input)).pipe(
      Effect.tap(({ items }) => auditArguments(caller, items)),
      Effect.map(mapList(toGrant)),
    ),

  'grants.revoke': (caller, { id }) =>
    transaction(async ({ db }) => {
      const grant = await findGrant(db, visibleTo(caller, 'conversation'), id)
      if (!grant) throw notFound('grant', id)
      const revoked = await revokeGrant(db, grant)
      // Someone else may have revoked the grant since it was read.
      if (!revoked) return (await findGrant(db, visibleTo(caller, 'conversation'), id)) ?? grant
      const { workspaceId, tool } = grant
      await insertAudit(db, {
        workspaceId,
        actor: caller.principal,
        what: 'grant.revoked',
        target: grant.id,
        detail: { tool },
      })
      return { ...grant, ...revoked }
    }).pipe(
      Effect.tap((call) => auditArguments(caller, [call])),
      Effect.map(toGrant),
    ),
}
