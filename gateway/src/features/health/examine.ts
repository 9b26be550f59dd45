/**
 * Loads a config as a runtime would, with no database and no turn. It starts the MCP servers and stops them again.
 */
import { findSecrets, Toolbox } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { agentsOf, serverCaller } from '../../access/caller.ts'
import type { GatewayTool } from '../../core/actions/gateway-tool.ts'
import type { LoadedConfig } from '../../core/node/reloads.ts'
import { componentHealth } from './components.ts'
import { examineModels } from './models.ts'

const MAX_MCP_START_MS = 20_000
const POLL_MS = 100

/** Rejects with the `SetupError` that would keep a runtime from starting. */
export async function examineWithTools(
  { config, origin }: LoadedConfig,
  version: string,
  gatewayTools: readonly GatewayTool[],
): Promise<ReturnType<typeof componentHealth>> {
  const secrets = findSecrets(config, origin.variables, [])
  const executors = {
    offerOf: async () => undefined,
    call: () => Promise.reject(new Error('No tool runs here')),
  }
  const context = {
    ...origin,
    config,
    version,
    executors,
    log() {},
    alert() {},
    compareWithPeers: async () => [],
  }
  const giveUpAt = performance.now() + MAX_MCP_START_MS
  const inventoryOnceStarted = Toolbox.use(({ inventory }) =>
    Effect.repeat(Effect.delay(inventory, POLL_MS), {
      until: ({ mcpServers }) =>
        mcpServers.every(({ status }) => status !== 'starting') || performance.now() > giveUpAt,
    }),
  )
  const [inventory, models] = await Promise.all([
    Effect.runPromise(Effect.provide(inventoryOnceStarted, Toolbox.layer(context, secrets))),
    examineModels(config, secrets),
  ])
  const runtime = { slots: config.runtime.slots, isOutdated: false, ...inventory, models }
  return componentHealth(config, agentsOf(serverCaller(config), config), [runtime], [], gatewayTools)
}
