/**
 * Combines the runtimes' reports into the health of each agent, model, MCP server and the sandbox. All runtimes
 * count, because any of them may get the next turn.
 */
import type {
  AgentHealth,
  Capabilities,
  Config,
  Executor,
  Health,
  McpState,
  PartHealth,
  RuntimeReport,
} from '@turnkeep/contracts'
import { MACHINE_TOOLS } from '@turnkeep/contracts'
import { remoteName, sourcePrefixesOf } from '@turnkeep/runtime'
import type { NamedAgent } from '../../access/caller.ts'
import type { GatewayTool } from '../../core/actions/gateway-tool.ts'
import { effectiveTools } from '../agents/effective-tools.ts'

export const OK: Health = { status: 'ok', detail: null, fix: null }
const NOT_EXAMINED: Health = { status: 'unknown', detail: 'No runtime has examined it.', fix: null }

/** A component is down only if it is down on all runtimes. If it is down on some, it is degraded. */
function mergeHealth(views: readonly Health[]): Health {
  const down = views.filter(({ status }) => status === 'down')
  const [worst = views.find(({ status }) => status !== 'ok') ?? views[0] ?? NOT_EXAMINED] = down
  if (down.length === 0 || down.length === views.length) return worst
  return {
    ...worst,
    status: 'degraded',
    detail: `On ${down.length} of ${views.length} runtimes: ${worst.detail}`,
  }
}

function healthOfMcpServer(name: string, { status, detail, tools }: McpState): Health {
  if (status === 'ok') {
    // With tools, the detail tells of their schemas. Without, it says that listing them takes a credential.
    const fix = 'The tools work. Policy and approvers may see arguments that the server then refuses.'
    return { status, detail, fix: detail && tools > 0 ? fix : null }
  }
  if (status === 'starting') return { status: 'unknown', detail: 'It is starting.', fix: null }
  return {
    status,
    detail,
    fix: `Check the command, address and credentials in mcpServers.${name}, or set disabled: true there.`,
  }
}

function grantedTools(
  config: Config,
  { name, tools: policy }: NamedAgent,
  runtime: RuntimeReport,
  gatewayTools: readonly GatewayTool[],
): string[] {
  const offered = Object.entries(runtime.tools).find(([agent]) => agent === name)?.[1] ?? []
  return effectiveTools(
    policy,
    [...gatewayTools.map(({ definition }) => definition), ...offered],
    sourcePrefixesOf(config),
  )
    .filter(({ verdict, exceptions }) => verdict !== 'deny' || exceptions.length > 0)
    .map((tool) => tool.name)
}

/** Whether the executor that provides this tool is connected. Undefined if no executor provides the tool. */
function isExecutorToolAvailable(
  agent: NamedAgent,
  tool: string,
  executors: readonly Executor[],
): boolean | undefined {
  const own = executors.filter(({ workspace }) => workspace === agent.workspace)
  if (agent.executor && MACHINE_TOOLS.some((name) => name === tool))
    return own.some(
      ({ name, connected, tools }) => name === agent.executor && connected && tools.includes(tool),
    )
  return own.find(
    ({ name, tools }) =>
      agent.executorTools.includes(name) && tools.some((each) => remoteName(name, each) === tool),
  )?.connected
}

function healthOfSandbox({ builtin }: Config, { unusable }: RuntimeReport): Health {
  if (!builtin.shell.sandbox) {
    const fix = 'Install bubblewrap, and take out builtin.shell.sandbox: false.'
    return { status: 'degraded', detail: 'It is off: commands can do all that Turnkeep’s user can.', fix }
  }
  if (unusable.shell === undefined) return OK
  const fix = 'Install bubblewrap and allow it user namespaces, then reload the config.'
  return { status: 'down', detail: unusable.shell, fix }
}

export function componentHealth(
  config: Config,
  agents: readonly NamedAgent[],
  runtimes: readonly RuntimeReport[],
  executors: readonly Executor[],
  gatewayTools: readonly GatewayTool[],
): Pick<Capabilities, 'agents' | 'models' | 'mcpServers' | 'openapi' | 'sandbox'> {
  const modelHealth = (name: string): PartHealth => ({
    name,
    ...mergeHealth(runtimes.flatMap(({ models }) => models?.[name] ?? [])),
  })
  const servers = runtimes.flatMap(({ mcpServers }) => mcpServers)
  const seesAll = agents.length === Object.keys(config.agents).length
  const visibleServers = servers.filter(
    (server) => seesAll || agents.some(({ name }) => server.agents.includes(name)),
  )
  const mcpServers = [...new Set(visibleServers.map(({ name }) => name))].map((name) => ({
    name,
    ...mergeHealth(
      servers.filter((server) => server.name === name).map((server) => healthOfMcpServer(name, server)),
    ),
  }))

  const apis = runtimes
    .flatMap(({ openapi = [] }) => openapi)
    .filter((api) => seesAll || agents.some(({ name }) => api.agents.includes(name)))
  const openapi = [...new Set(apis.map(({ name }) => name))].map((name) => {
    const fix = `Check openapi.${name} and its document, and reload the config.`
    const views = apis.filter((api) => api.name === name)
    return {
      name,
      ...mergeHealth(
        views.map(({ status, detail }) => ({
          status,
          detail,
          fix: status === 'down' || status === 'degraded' ? fix : null,
        })),
      ),
    }
  })

  function healthOfAgent(agent: NamedAgent): AgentHealth {
    const { name, workspace } = agent
    const own = runtimes.filter(({ tools }) => Object.hasOwn(tools, name))
    const granted = [...new Set(own.flatMap((runtime) => grantedTools(config, agent, runtime, gatewayTools)))]
    const tools = granted.filter(
      (tool) =>
        isExecutorToolAvailable(agent, tool, executors) ??
        own.some(({ unusable }) => !Object.hasOwn(unusable, tool)),
    )
    const [first = { name: agent.model, ...NOT_EXAMINED }, ...fallbacks] = [
      agent.model,
      ...agent.fallbacks,
    ].map(modelHealth)
    const model = own.length > 0 ? [first, ...fallbacks].find(({ status }) => status !== 'down') : undefined
    const unavailable = [
      ...[...servers, ...apis]
        .filter((server) => server.status === 'down' && server.agents.includes(name))
        .map((each) => each.name),
      ...granted.filter((tool) => !tools.includes(tool)),
    ]

    let health: Health = first
    if (own.length < runtimes.length) {
      const status = own.length === 0 ? 'down' : 'degraded'
      health = {
        status,
        detail: 'A runtime’s config lacks this agent.',
        fix: 'Give every node the same config.',
      }
    } else if (model && model !== first) {
      health = { status: 'degraded', detail: `${model.name} stands in. ${first.detail}`, fix: first.fix }
    } else if (model && unavailable.length > 0) {
      const detail = `It has to do without ${[...new Set(unavailable)].join(', ')}.`
      health = {
        status: 'degraded',
        detail,
        fix: 'Mend the MCP server, OpenAPI document, executor or sandbox that is down.',
      }
    }
    const skillProblems = [
      ...new Set(
        own.flatMap((runtime) =>
          Object.entries(runtime.skillProblems ?? {}).flatMap(([agent, problems]) =>
            agent === name ? problems : [],
          ),
        ),
      ),
    ]
    return {
      ...health,
      name,
      workspace,
      model: model?.name ?? null,
      tools,
      ...(skillProblems.length > 0 && { skillProblems }),
    }
  }

  const embedding = config.embeddings ? [config.embeddings.model] : []
  const references = new Set([
    ...agents.flatMap(({ model, fallbacks }) => [model, ...fallbacks]),
    ...embedding,
  ])
  const withShell = runtimes.filter((runtime) =>
    agents.some(
      (agent) => !agent.executor && grantedTools(config, agent, runtime, gatewayTools).includes('shell'),
    ),
  )
  return {
    agents: agents.map(healthOfAgent),
    models: [...references].map(modelHealth),
    mcpServers,
    ...(openapi.length > 0 && { openapi }),
    sandbox:
      withShell.length > 0 ? mergeHealth(withShell.map((runtime) => healthOfSandbox(config, runtime))) : null,
  }
}
