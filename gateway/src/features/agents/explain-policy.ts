/** `policy.explain`: says which verdict a hypothetical tool call would get under an agent's policy, and why. */
import type { Input, Principal } from '@turnkeep/contracts'
import { findPersonId, type Sql } from '@turnkeep/db'
import { decide } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent } from '../../access/caller.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'

/**
 * The sender that the request describes. An unknown user gets an empty `personId`, as asking must not create a person.
 */
async function hypotheticalSender(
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
  'policy.explain': Effect.fnUntraced(function* (caller, request) {
    const agent = yield* chooseAgent(agentsOf(caller, (yield* ActiveConfig).config), request.agent)
    const sender = yield* query((db) => hypotheticalSender(db, caller, agent.workspace, request))
    const { tool, input, surface } = request
    // Only runtime nodes load tool sources, so `skill_read`, which is allowed without a rule, has to be named here.
    const implied =
      tool === 'skill_read' ||
      (yield* GatewayTools).all.some(({ definition }) => definition.name === tool && definition.implied)
    const decision = decide(agent.tools, {
      tool,
      input,
      surface,
      sender,
      implied,
    })
    return {
      verdict: decision.verdict,
      rule: decision.rule && `agents.${agent.name}.tools.${decision.rule}`,
      why: decision.why,
      approvers: decision.verdict === 'ask' ? decision.terms.approvers : null,
    }
  }),
}
