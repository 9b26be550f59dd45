/** What a call would get under an agent's policy. */
import type { Input, Principal } from '@turnkeep/contracts'
import { findPersonId, type Sql } from '@turnkeep/db'
import { decide } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent } from '../../access/caller.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { Self } from '../../core/node/node.ts'

/** A gateway loads no tools, so it knows by name those that need no rule. */
const IMPLIED_TOOLS = ['artifact_read', 'history_search', 'skill_read']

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

export const policyHandlers: Handlers<'policy.explain'> = {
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
