/** The shell and file tools outside any node, for `turnkeep executor` to offer. */

import { type BuiltinConfig, Config, demoConfig, type Tool } from '@turnkeep/contracts'
import { NO_CREDENTIALS } from '../credentials.ts'
import { openFileTools } from '../files/source.ts'
import { openShellTool } from '../shell/source.ts'
import type { ConfigOrigin, SourceContext } from '../source.ts'

export interface Machine extends Pick<ConfigOrigin, 'folder' | 'privatePaths'> {
  builtin: BuiltinConfig
  hasShell: boolean
  warn(sentence: string): void
}

const noExecutors = (): Promise<never> => Promise.reject(new Error('An executor calls no other.'))

/** Rejects with a `SetupError` for settings that cannot work. */
export async function openMachineTools({ builtin, hasShell, warn, ...origin }: Machine): Promise<Tool[]> {
  // The sources check their settings only if some agent could use them.
  const agents = { any: { model: 'demo/scripted', tools: { allow: ['*'] } } }
  const config = { ...Config.parse({ ...demoConfig, agents }), builtin }
  const context: SourceContext = {
    ...origin,
    config,
    variables: {},
    version: '',
    log: (level, sentence) => level === 'warn' && warn(sentence),
    alert() {},
    compareWithPeers: async () => [],
    credentials: NO_CREDENTIALS,
    executors: { offerOf: noExecutors, call: noExecutors },
  }
  const tools: Tool[] = []
  for (const open of hasShell ? [openFileTools, openShellTool] : [openFileTools]) {
    const source = await open(context)
    for (const agent of Object.values(config.agents)) tools.push(...((await source?.tools(agent)) ?? []))
  }
  return tools
}
