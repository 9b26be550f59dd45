/** The tools of the config's MCP servers. Without a server, the SDK is never loaded. */
import type { OpenSource } from '../source.ts'
import { mayGrant, namespaceOf } from './names.ts'
import { ServerPool } from './pool.ts'

const pools = new WeakMap<object, ServerPool>()

export const openMcpTools: OpenSource = async (context) => {
  const { mcpServers } = context.config
  const enabled = Object.entries(mcpServers).flatMap(([name, config]) => (config ? [{ name, config }] : []))
  const { node = context } = context
  const pool = pools.get(node) ?? new ServerPool()
  pools.set(node, pool)
  for (const name of pool.names) if (!mcpServers[name]) context.alert(`mcpServers.${name}`, null)
  if (enabled.length === 0) return undefined

  const [{ Server }, { readEnvironment }] = await Promise.all([import('./server.ts'), import('./setup.ts')])
  // Every server's environment is read before any server starts, so that a config error leaves no process behind.
  const setups = enabled.map(({ name, config }) => ({
    name,
    config,
    context,
    namespace: namespaceOf(name, Object.keys(mcpServers)),
    ...readEnvironment(name, config, context.folder),
  }))
  const servers = setups.map((setup) => ({
    name: setup.name,
    prefix: setup.namespace.prefix,
    ...pool.acquire(setup, () => new Server(setup)),
  }))
  const agentsUsing = (prefix: string): string[] =>
    Object.entries(context.config.agents).flatMap(([name, { tools }]) =>
      mayGrant(tools, prefix) ? [name] : [],
    )
  return {
    async tools(agent) {
      await Promise.all(servers.map(({ prefix, server }) => mayGrant(agent.tools, prefix) && server.firstTry))
      return servers.flatMap(({ server }) => server.tools)
    },
    servers: () =>
      servers.map(({ name, prefix, server }) => ({ name, agents: agentsUsing(prefix), ...server.state })),
    unusable: () =>
      servers
        .filter(({ server }) => server.state.status !== 'ok')
        .flatMap(({ name, server }) =>
          server.tools.map((tool): [string, string] => [tool.name, `${name} is down.`]),
        ),
    async close() {
      await Promise.all(servers.map(({ release }) => release()))
    },
  }
}
