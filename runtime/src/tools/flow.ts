import { type Flow, type FlowSettings, NO_MARK, type ToolInput } from '@turnkeep/contracts'
import type { AnyTool } from './toolbox.ts'

/**
 * What a call can move, by its tool's settings. A result is private data unless the tool says otherwise. A gateway tool
 * adds the marks of the rows that it reads by itself.
 */
export function flowOf(tool: AnyTool, input: ToolInput): Flow {
  if (!('run' in tool)) return { brings: NO_MARK }
  if (tool.flowOf) return tool.flowOf(input)
  const { name, outside, outbound, folder } = tool
  const brings = {
    outside: outside ? [`tool:${name}`] : [],
    private: tool.private === false || folder === 'writes' ? [] : [folder ? 'files' : `tool:${name}`],
  }
  return { brings, sends: outbound ? {} : undefined, folder }
}

/** Ends the description of a shell that has no network. That is also how an executor of any version says so. */
export const NO_NETWORK = 'There is no network.'

/** A command with a network can fetch any page and post to any address. `settings` can say otherwise. */
export function flowSettingsOfShell(hasNetwork: boolean, settings: FlowSettings): FlowSettings {
  return { outside: settings.outside ?? hasNetwork, outbound: settings.outbound ?? hasNetwork }
}

/** How a built-in tool uses the agent's folder. Undefined for any other tool. */
export function folderUseOf(name: string): Flow['folder'] {
  if (name === 'shell') return 'both'
  if (name === 'file_write' || name === 'file_edit') return 'writes'
  return ['file_read', 'file_list', 'file_search'].includes(name) ? 'reads' : undefined
}
