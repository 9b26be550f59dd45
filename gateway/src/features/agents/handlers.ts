import type { Agent } from '@turnkeep/contracts'
import { type AgentRef, findPause, listNodes, listPauses } from '@turnkeep/db'
import { redact, sourcePrefixesOf } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent, type NamedAgent, workspaceOf } from '../../access/caller.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { effectiveTools, rulesOf } from './effective-tools.ts'
import { pause, resume } from './pausing.ts'

const refOf = ({ workspace, name }: NamedAgent): AgentRef => ({ workspaceId: workspace, agent: name })

function toAgent(agent: NamedAgent, visibleAgents: NamedAgent[], paused: boolean): Agent {
  const { name, workspace, queueMode } = agent
  return { name, workspace, queueMode, default: agent === visibleAgents[0], paused }
}

const findVisibleAgent = Effect.fnUntraced(function* (caller: Caller, name: string) {
  const agents = agentsOf(caller, (yield* ActiveConfig).config)
  return { agents, agent: yield* chooseAgent(agents, name) }
})

export const agentHandlers: Handlers<'agents.list' | 'agents.get' | 'agents.pause' | 'agents.resume'> = {
  'agents.list': Effect.fnUntraced(function* (caller, { workspace }) {
    const agents = agentsOf(caller, (yield* ActiveConfig).config, workspace)
    const pauses = yield* query((db) => listPauses(db, workspaceOf(caller, workspace)))
    const isPaused = ({ name, workspace }: NamedAgent): boolean =>
      pauses.some(({ agent, workspaceId }) => agent === name && workspaceId === workspace)
    return { items: agents.map((agent) => toAgent(agent, agents, isPaused(agent))), next: null }
  }),

  'agents.get': Effect.fnUntraced(function* (caller, input) {
    const { agent, agents } = yield* findVisibleAgent(caller, input.agent)
    const { name, model, fallbacks, contextWindow, knowledge, tools: policy } = agent
    const paused = yield* query((db) => findPause(db, refOf(agent)))
    const nodes = yield* query((db) => listNodes(db, { workspaceId: agent.workspace }))
    // Only runtime nodes load tool sources, so the list of tools comes from their reports.
    const reportedTools = nodes.flatMap(({ report }) =>
      Object.entries(report?.runtime?.tools ?? {}).filter(([each]) => each === name),
    )
    const offered = [
      ...(yield* GatewayTools).all.map(({ definition }) => definition),
      ...reportedTools.flatMap(([, all]) => all),
    ]
    return {
      ...toAgent(agent, agents, paused !== undefined),
      model,
      fallbacks,
      contextWindow,
      knowledge,
      instructions: redact(agent.instructions, (yield* ActiveConfig).secrets),
      pause: paused
        ? { by: paused.pausedBy, reason: paused.reason, at: paused.createdAt.toISOString() }
        : null,
      rules: rulesOf(policy),
      tools:
        reportedTools.length > 0
          ? effectiveTools(policy, offered, sourcePrefixesOf((yield* ActiveConfig).config))
          : null,
    }
  }),

  'agents.pause': Effect.fnUntraced(function* (caller, input) {
    const { agent, agents } = yield* findVisibleAgent(caller, input.agent)
    yield* pause(refOf(agent), caller.principal, input.reason)
    return toAgent(agent, agents, true)
  }),

  'agents.resume': Effect.fnUntraced(function* (caller, input) {
    const { agent, agents } = yield* findVisibleAgent(caller, input.agent)
    yield* resume(refOf(agent), caller.principal)
    return toAgent(agent, agents, false)
  }),
}
