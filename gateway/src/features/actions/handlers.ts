import type { Action } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import { type ActionRow, findAction, insertAudit, listActions, readAction } from '@turnkeep/db'
import { Effect } from 'effect'
import { notFound, refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import { resolveAction } from '../../core/actions/resolving.ts'
import { turnOf } from '../../core/actions/waits.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { auditArguments } from '../../core/feed/audit.ts'
import { changeTurn } from '../../core/turns/locked-conversation.ts'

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
    query((db) => listActions(db, visibleTo(caller, 'conversation', input.workspace), input, input)).pipe(
      Effect.tap(({ items }) => auditArguments(caller, items)),
      Effect.map(mapList(toAction)),
    ),

  'actions.get': (caller, { id }) =>
    query(async (db) => {
      const action = await findAction(db, visibleTo(caller, 'conversation'), id)
      if (!action) throw notFound('action', id)
      return toAction(action)
    }).pipe(Effect.tap((call) => auditArguments(caller, [call]))),

  'actions.resolve': (caller, { id, outcome, note }) =>
    transaction(async (tx) => {
      const found = await findAction(tx.db, visibleTo(caller, 'conversation'), id)
      if (!found) throw notFound('action', id)
      const resolved = await changeTurn(tx, turnOf(found), async (conversation, turn) => {
        const { db } = conversation
        const action = await readAction(db, found)
        // A repeat of the same request succeeds, and changes nothing.
        if (action.resolution && action.status === outcome) return action
        if (action.status !== 'unknown')
          throw refuse('conflict', `This action is not unknown: its status is ${action.status}.`)
        const entry = { workspaceId: action.workspaceId, actor: caller.principal, target: action.id }
        await insertAudit(db, { ...entry, what: 'action.resolved', detail: { tool: action.tool, outcome } })
        return resolveAction(conversation, turn, action, outcome, { by: caller.principal, note })
      })
      return toAction(resolved ?? found)
    }).pipe(Effect.tap((call) => auditArguments(caller, [call]))),
}
