import type { Action, Input, Principal } from '@turnkeep/contracts'
import {
  type ActionRow,
  findAction,
  findPersonId,
  insertAudit,
  listActions,
  readAction,
  type Sql,
} from '@turnkeep/db'
import { decide } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent, reachOf } from '../access/caller.ts'
import { type Handlers, mapList } from '../api/handler.ts'
import { changeTurn } from '../conversations/locked.ts'
import { Self } from '../node/self.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'
import { resolveAction } from './ending.ts'
import { turnOf } from './waits.ts'

/** A gateway loads no tools, so it knows by name those that need no rule. */
const IMPLIED_TOOLS = ['artifact_read', 'history_search', 'skill_read']

export function toAction(row: ActionRow): Action {
  const {
    id,
    conversationId,
    turnId,
    tool,
    input,
    effect,
    status,
    waitingFor,
    approver,
    tries,
    resultSeq,
    resolution,
  } = row
  return {
    ...{
      id,
      conversationId,
      turnId,
      tool,
      input,
      effect,
      status,
      waitingFor,
      approver,
      tries,
      resultSeq,
      resolution,
    },
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
  }
}

/** Nobody is stored for the sake of a question. */
async function supposedSender(
  db: Sql,
  caller: Caller,
  workspace: string,
  { user, issuer, role }: Input<'policy.explain'>,
): Promise<Principal> {
  if (user !== undefined) {
    const identity = { issuer: issuer ?? caller.name, user }
    return {
      kind: 'person',
      ...identity,
      personId: (await findPersonId(db, workspace, identity)) ?? '',
      role: role ?? 'user',
    }
  }
  if (issuer !== undefined) return { kind: 'service', name: issuer, role: role ?? 'app' }
  return { ...caller.principal, role: role ?? caller.principal.role }
}

export const actionHandlers: Handlers<'actions.list' | 'actions.get' | 'actions.resolve' | 'policy.explain'> =
  {
    'actions.list': (caller, input) =>
      query((db) => listActions(db, reachOf(caller, input.workspace), input, input)).pipe(
        Effect.map(mapList(toAction)),
      ),

    'actions.get': (caller, { id }) =>
      query(async (db) => {
        const action = await findAction(db, reachOf(caller), id)
        if (!action) throw notFound('action', id)
        return toAction(action)
      }),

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
      }),

    'policy.explain': Effect.fnUntraced(function* (caller, asked) {
      const agent = yield* chooseAgent(agentsOf(caller, (yield* Self).config), asked.agent)
      const sender = yield* query((db) => supposedSender(db, caller, agent.workspace, asked))
      const { tool, input, surface } = asked
      const decision = decide(agent.tools, {
        tool,
        input,
        surface,
        sender,
        implied: IMPLIED_TOOLS.includes(tool),
      })
      return {
        verdict: decision.verdict,
        rule: decision.rule && `agents.${agent.name}.tools.${decision.rule}`,
        why: decision.why,
        approvers: decision.verdict === 'ask' ? decision.terms.approvers : null,
      }
    }),
  }
