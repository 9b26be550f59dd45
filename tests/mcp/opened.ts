/** The MCP source by itself, with no node around it. */
import { Config } from '@turnkeep/contracts'
import { NO_CREDENTIALS } from '../../runtime/src/tools/credentials.ts'
import { tryOnce } from '../../runtime/src/tools/execution.ts'
import { openMcpTools } from '../../runtime/src/tools/mcp/source.ts'

export async function openSource(
  mcpServers: object,
  folder = import.meta.dirname,
  credentials = NO_CREDENTIALS,
) {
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
    credentials,
    version: '0.0.0',
    log: (...entry) => logs.push(JSON.stringify(entry)),
    alert: (subject, problem) => alerts.set(subject, problem),
  })
  const tools = (agent = 'all') => source.tools(config.agents[agent])
  const principal = { kind: 'service', name: 'shop', role: 'app' }
  const offer = (scope = 'service:shop', asker: object = principal) =>
    source.offerTo({
      workspaceId: 'default',
      agent: config.agents.all,
      principal: asker,
      scope,
      toolLists: [],
      route: { surface: 'api' },
    })
  const find = async (name: string, scope?: string) =>
    (await offer(scope)).tools.find((tool) => tool.name === name)
  /** `context` adds to the call's own, as `scope` does to call for another audience. */
  const call = async (name: string, input = {}, context = {}) =>
    tryOnce(
      await find(name, context.scope),
      input,
      { actionId: 'action', workspace: 'default', scope: 'service:shop', principal, ...context },
      new AbortController().signal,
    )
  return {
    logs,
    alerts,
    tools,
    offer,
    find,
    call,
    names: async (scope?: string) => (await offer(scope)).tools.map(({ name }) => name),
    async text(name: string, input = {}, context = {}) {
      const tried = await call(name, input, context)
      return tried.kind === 'answered' ? tried.result.text : `${tried.kind}: ${tried.reason}`
    },
    close: () => source.close(),
  }
}
