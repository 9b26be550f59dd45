import type { AgentConfig } from '@turnkeep/contracts'
import type { LoadedConfig } from '../core/node/reloads.ts'
import { type AgentTrial, callWithTools, examineWithTools } from '../features/health/examine.ts'
import { gatewayTools } from './features.ts'

/** Tries a config as a runtime would, with no database and no turn, for `turnkeep doctor`. */
export function examineConfig(loaded: LoadedConfig, version: string): ReturnType<typeof examineWithTools> {
  return examineWithTools(loaded, version, gatewayTools)
}

/** Makes a real call to each of an agent's models, for `turnkeep doctor --call`. */
export function callAgentModels(
  loaded: LoadedConfig,
  version: string,
  agent: AgentConfig,
): Promise<AgentTrial[]> {
  return callWithTools(loaded, version, gatewayTools, agent)
}
