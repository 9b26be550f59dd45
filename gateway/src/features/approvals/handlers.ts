import type { Grant } from '@turnkeep/contracts'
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
import { reachOf } from '../../access/caller.ts'
import { notFound } from '../../access/refusal.ts'
import { auditArguments } from '../../core/api/audit.ts'
import { type Handlers, mapList } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { approvalReach, decideApproval } from './deciding.ts'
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
    query((db) => listApprovals(db, approvalReach(caller, input.workspace), input, input)).pipe(
      Effect.tap(({ items }) => auditArguments(caller, items)),
      Effect.map(mapList(toApproval)),
    ),

  'approvals.get': (caller, { id }) =>
    query(async (db) => {
      const approval = await findApproval(db, approvalReach(caller), id)
      if (!approval) throw notFound('approval', id)
      return toApproval(approval)
    }).pipe(Effect.tap((call) => auditArguments(caller, [call]))),

  'approvals.decide': (caller, decision) =>
    decideApproval({ ...caller, reach: approvalReach(caller) }, decision).pipe(
      Effect.tap((call) => auditArguments(caller, [call])),
      Effect.map(toApproval),
    ),

  'grants.list': (caller, input) =>
    query((db) => listGrants(db, reachOf(caller, input.workspace), input, input)).pipe(
      Effect.tap(({ items }) => auditArguments(caller, items)),
      Effect.map(mapList(toGrant)),
    ),

  'grants.revoke': (caller, { id }) =>
    transaction(async ({ db }) => {
      const grant = await findGrant(db, reachOf(caller), id)
      if (!grant) throw notFound('grant', id)
      const revoked = await revokeGrant(db, grant)
      const { workspaceId, tool } = grant
      if (revoked)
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
