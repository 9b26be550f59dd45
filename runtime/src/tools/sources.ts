import { openCodeTools } from './defined.ts'
import { openDemoTools } from './demo.ts'
import { openExecutorsMachine, openRemoteTools } from './executors/source.ts'
import { openFileTools } from './files/source.ts'
import { openHttpTools } from './http/source.ts'
import { openMcpTools } from './mcp/source.ts'
import { openModuleTools } from './modules/source.ts'
import { openOpenApiTools } from './openapi/source.ts'
import { openShellTool } from './shell/source.ts'
import { openSkills } from './skills/source.ts'
import type { OpenSource } from './source.ts'
import { openWebFetchTool } from './web-fetch/source.ts'
import { openWebSearchTool } from './web-search/source.ts'

/** Every source of tools. If two offer a tool of the same name, the earlier source wins. */
export const sources: readonly OpenSource[] = [
  openHttpTools,
  openModuleTools,
  openCodeTools,
  openExecutorsMachine,
  openFileTools,
  openShellTool,
  openWebFetchTool,
  openWebSearchTool,
  openSkills,
  openOpenApiTools,
  openMcpTools,
  openRemoteTools,
  // The demo's own tool.
  openDemoTools,
]
