/** The MCP source by itself, with no node around it. */
import { Config } from '@turnkeep/contracts'
import { tryOnce } from '../../runtime/src/tools/execution.ts'
import { openMcpTools } from '../../runtime/src/tools/mcp/source.ts'

export async function openSource(mcpServers: object, folder = import.meta.dirname) {
  const config = Config.parse({
    providers: { demo: { type: 'demo' } },
    agents: {
      all: { model: 'demo/scripted', tools: { allow: '*' } },
      other: { model: 'demo/scripted', tools: { allow: 'orders_*', deny: '*_wipe' } },
    },
    mcpServers,
  })
  const logs: string[] = []
  const alerts = new Map<string, string | null>()
  const source = await openMcpTools({
    config,
    folder,
    version: '0.0.0',
    log: (...entry) => logs.push(JSON.stringify(entry)),
    alert: (subject, problem) => alerts.set(subject, problem),
  })
  const tools = (agent = 'all') => source.tools(config.agents[agent])
  const find = async (name: string) => (await tools()).find((tool) => tool.name === name)
  const call = async (name: string, input = {}) =>
    tryOnce(
      await find(name),
      input,
      { actionId: 'action', workspace: 'default', principal: { kind: 'service', name: 'shop', role: 'app' } },
      new AbortController().signal,
    )
  return {
    logs,
    alerts,
    tools,
    find,
    call,
    names: async (agent?: string) => (await tools(agent)).map(({ name }) => name),
    async text(name: string, input = {}) {
      const tried = await call(name, input)
      return tried.kind === 'answered' ? tried.result.text : `${tried.kind}: ${tried.reason}`
    },
    close: () => source.close(),
  }
}
