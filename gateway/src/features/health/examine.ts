/**
 * Loads a config as a runtime would, with no database and no turn. It starts the MCP servers and stops them again.
 */
import type { AgentConfig } from '@turnkeep/contracts'
import {
  findSecrets,
  Models,
  NO_CREDENTIALS,
  smallestWindow,
  Toolbox,
  type Trial,
  tryAgent,
} from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, serverCaller } from '../../access/caller.ts'
import type { GatewayTool } from '../../core/actions/gateway-tool.ts'
import { definitionsFor } from '../../core/attempts/action-port.ts'
import type { LoadedConfig } from '../../core/node/reloads.ts'
import { componentHealth } from './components.ts'
import { examineModels } from './models.ts'

const MAX_MCP_START_MS = 20_000
const POLL_MS = 100

type Inventory = Effect.Success<Toolbox['Service']['inventory']>

/** Runs `work` once the MCP servers have started, or have had long enough. */
function withTools<A>(
  { config, origin }: LoadedConfig,
  version: string,
  secrets: readonly string[],
  work: (inventory: Inventory) => Effect.Effect<A, never, Toolbox>,
): Promise<A> {
  const executors = {
    offerOf: async () => undefined,
    call: () => Promise.reject(new Error('No tool runs here')),
  }
  const context = {
    ...origin,
    config,
    version,
    executors,
    credentials: NO_CREDENTIALS,
    log() {},
    alert() {},
    compareWithPeers: async () => [],
  }
  const giveUpAt = performance.now() + MAX_MCP_START_MS
  const inventoryOnceStarted = Toolbox.use(({ inventory }) =>
    Effect.repeat(Effect.delay(inventory, POLL_MS), {
      until: ({ mcpServers, openapi = [] }) =>
        [...mcpServers, ...openapi].every(({ status }) => status !== 'starting' && status !== 'unknown') ||
        performance.now() > giveUpAt,
    }),
  )
  return Effect.runPromise(
    Effect.provide(Effect.flatMap(inventoryOnceStarted, work), Toolbox.layer(context, secrets)),
  )
}

/** Rejects with the `SetupError` that would keep a runtime from starting. */
export async function examineWithTools(
  loaded: LoadedConfig,
  version: string,
  gatewayTools: readonly GatewayTool[],
): Promise<ReturnType<typeof componentHealth>> {
  const { config, origin } = loaded
  const secrets = findSecrets(config, origin.variables, [])
  const [inventory, models] = await Promise.all([
    withTools(loaded, version, secrets, Effect.succeed),
    examineModels(config, secrets),
  ])
  const runtime = { slots: config.runtime.slots, isOutdated: false, ...inventory, models }
  return componentHealth(config, agentsOf(serverCaller(config), config), [runtime], [], gatewayTools)
}

export type AgentTrial = Trial & { model: string; tools: number; inCatalogue: number }

/** Calls the agent's model and each of its fallbacks once, with all that its first step over the API would be sent. */
export function callWithTools(
  loaded: LoadedConfig,
  version: string,
  gatewayTools: readonly GatewayTool[],
  agent: AgentConfig,
): Promise<AgentTrial[]> {
  const { config, origin } = loaded
  const secrets = findSecrets(config, origin.variables, [])
  // A tool that needs no rule, and depends on the history, is not offered at first.
  const hostTools = definitionsFor(agent, gatewayTools, config).filter(
    ({ implied }, index) => !(implied && gatewayTools[index]?.isOffered),
  )
  const { workspace: workspaceId, principal } = serverCaller(config)
  const turn = {
    workspaceId,
    agent,
    principal,
    scope: 'workspace' as const,
    route: { surface: 'api' },
    toolLists: [],
  }
  const callEach = Effect.gen(function* () {
    // Learned windows are in the database, which is not open here.
    const window = smallestWindow(yield* Models, { agent, windows: {} })
    const toolSet = yield* (yield* Toolbox).toolSetFor(turn, hostTools, window)
    return yield* Effect.forEach([agent.model, ...agent.fallbacks], (model) =>
      Effect.map(tryAgent(agent, model, toolSet), (trial) => ({
        ...trial,
        model,
        tools: toolSet.offered.length,
        inCatalogue: toolSet.inCatalogue,
      })),
    )
  })
  return withTools(loaded, version, secrets, () =>
    Effect.provide(callEach, Models.layer(config.providers, {}, secrets)),
  )
}
