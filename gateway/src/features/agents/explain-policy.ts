/** `policy.explain`: says which verdict a hypothetical tool call would get under an agent's policy, and why. */
import { AskRule, type Config, type Input, type Principal } from '@turnkeep/contracts'
import { findPersonId, listNodes, type Sql } from '@turnkeep/db'
import { decide, flowOfFetch, sourcePrefixesOf } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent, type NamedAgent } from '../../access/caller.ts'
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

/** Why a model that has read both outside text and private data must ask for this call, whatever the rules allow. */
async function whyCouldLeak(
  db: Sql,
  config: Config,
  agent: NamedAgent,
  { tool, input }: Input<'policy.explain'>,
): Promise<string | undefined> {
  const why = 'After outside text, this call could send private data to a place that the agent chose'
  if (tool === 'web_fetch' && !Object.hasOwn(config.tools, tool)) {
    const isTrusted =
      typeof input.url === 'string' && !flowOfFetch(input.url, config.builtin.webFetch.trustedHosts).sends
    return isTrusted ? undefined : `${why}, unless the address appeared whole in a message or a result.`
  }
  // Only runtime nodes load tool sources, so what is known of a tool comes from their reports.
  const nodes = await listNodes(db, { workspaceId: agent.workspace })
  const reported = nodes.flatMap(({ report }) => report?.runtime?.tools[agent.name] ?? [])
  return reported.some(({ name, outbound }) => name === tool && outbound) ? `${why}.` : undefined
}

export const policyHandlers: Handlers<'policy.explain'> = {
  'policy.explain': Effect.fnUntraced(function* (caller, request) {
    const { config } = yield* ActiveConfig
    const agent = yield* chooseAgent(agentsOf(caller, config), request.agent)
    const sender = yield* query((db) => hypotheticalSender(db, caller, agent.workspace, request))
    const { tool, input, surface } = request
    if ((tool === 'tool_search' || tool === 'tool_call') && !Object.hasOwn(config.tools, tool)) {
      const why =
        'No rule applies to it. It reaches only granted tools, and each call is decided as that tool’s.'
      return { verdict: 'allow', rule: null, why, approvers: null }
    }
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
      sourcePrefixes: sourcePrefixesOf(config),
      mark: { outside: request.outside ? ['site:'] : [], private: request.private ? ['memory'] : [] },
    })
    if (decision.verdict === 'allow' && request.outside && request.private) {
      const why = yield* query((db) => whyCouldLeak(db, config, agent, request))
      if (why) return { verdict: 'ask', rule: null, why, approvers: AskRule.parse('*').approvers }
    }
    return {
      verdict: decision.verdict,
      rule: decision.rule && `agents.${agent.name}.tools.${decision.rule}`,
      why: decision.why,
      approvers: decision.verdict === 'ask' ? decision.terms.approvers : null,
    }
  }),
}
