import type { Action } from '@turnkeep/contracts'
import { type ActionRow, findAction, insertAudit, listActions, readAction } from '@turnkeep/db'
import { Effect } from 'effect'
import { auditArguments } from '../access/audit.ts'
import { reachOf } from '../access/caller.ts'
import { type Handlers, mapList } from '../api/handler.ts'
import { changeTurn } from '../conversations/locked.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'
import { resolveAction } from './ending.ts'
import { turnOf } from './waits.ts'

export function toAction(row: ActionRow): Action {
  const { id, conversationId, turnId, tool, input, effect, status } = row
  return {
    id,
    conversationId,
    turnId,
    tool,
    input,
    effect,
    status,
    waitingFor: row.waitingFor,
    approver: row.approver,
    tries: row.tries,
    resultSeq: row.resultSeq,
    resolution: row.resolution,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
  }
}

export const actionHandlers: Handlers<'actions.list' | 'actions.get' | 'actions.resolve'> = {
  'actions.list': (caller, input) =>
    query((db) => listActions(db, reachOf(caller, input.workspace), input, input)).pipe(
      Effect.tap(({ items }) => auditArguments(caller, items)),
      Effect.map(mapList(toAction)),
    ),

  'actions.get': (caller, { id }) =>
    query(async (db) => {
      const action = await findAction(db, reachOf(caller), id)
      if (!action) throw notFound('action', id)
      return toAction(action)
    }).pipe(Effect.tap((call) => auditArguments(caller, [call]))),

  'actions.resolve': (caller, { id, outcome, note }) =>
    transaction(async (unit) => {
      const found = await findAction(unit.tx, reachOf(caller), id)
      if (!found) throw notFound('action', id)
      const resolved = await changeTurn(unit, turnOf(found), async ({ tx }) => {
        const action = await readAction(tx, found)
        if (action.resolution && action.status === outcome) return action
        if (action.status !== 'unknown')
          throw refuse('conflict', `This action is not unknown: its status is ${action.status}.`)
        const entry = { workspaceId: action.workspaceId, actor: caller.principal, target: action.id }
        await insertAudit(tx, { ...entry, what: 'action.resolved', detail: { tool: action.tool, outcome } })
        return resolveAction(tx, action, outcome, { by: caller.principal, note })
      })
      return toAction(resolved ?? found)
    }).pipe(Effect.tap((call) => auditArguments(caller, [call]))),
}
