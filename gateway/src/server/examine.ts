import type { LoadedConfig } from '../core/node/reloads.ts'
import { examineWithTools } from '../features/health/examine.ts'
import { gatewayTools } from './features.ts'

/** Tries a config as a runtime would, with no database and no turn, for `turnkeep doctor`. */
export function examineConfig(loaded: LoadedConfig, version: string): ReturnType<typeof examineWithTools> {
  return examineWithTools(loaded, version, gatewayTools)
}
