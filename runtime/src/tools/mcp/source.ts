/** The tools of the config's MCP servers. Without a server, the SDK is never loaded. */
import { connectionNameOf } from '@turnkeep/contracts'
import { sourcePrefixesOf } from '../policy/prefixes.ts'
import type { OpenSource } from '../source.ts'
import { mayGrant, namespaceOf } from './names.ts'
import { offerOfServer } from './offer.ts'
import { ServerPool } from './pool.ts'

const pools = new WeakMap<object, ServerPool>()

export const openMcpTools: OpenSource = async (context) => {
  const { mcpServers } = context.config
  const enabled = Object.entries(mcpServers).flatMap(([name, config]) => (config ? [{ name, config }] : []))
  const { node = context } = context
  const pool = pools.get(node) ?? new ServerPool()
  pools.set(node, pool)
  for (const name of pool.names)
    for (const key of mcpServers[name] ? [] : ['', '.sessions'])
      context.alert(`mcpServers.${name}${key}`, null)
  if (enabled.length === 0) return undefined

  const [{ Server }, { readEnvironment }, { Authoriser }] = await Promise.all([
    import('./server.ts'),
    import('./setup.ts'),
    import('./access.ts'),
  ])
  // Every server's environment is read before any server starts, so that a config error leaves no process behind.
  const setups = enabled.map(({ name, config }) => ({
    name,
    config,
    context,
    namespace: namespaceOf(name, Object.keys(mcpServers)),
    ...readEnvironment(name, config, context.folder),
  }))
  const servers = setups.map((setup) => {
    const { server, release } = pool.acquire(setup, () => new Server(setup))
    const connection = connectionNameOf(setup.name, setup.config.auth)
    const authoriser = connection ? new Authoriser(server, context.credentials, connection) : undefined
    return { name: setup.name, prefix: setup.namespace.prefix, server, release, authoriser }
  })
  const sourcePrefixes = sourcePrefixesOf(context.config)
  const agentsUsing = (prefix: string): string[] =>
    Object.entries(context.config.agents).flatMap(([name, { tools }]) =>
      mayGrant(tools, prefix) ? [name] : [],
    )
  return {
    async tools(agent) {
      await Promise.all(servers.map(({ prefix, server }) => mayGrant(agent.tools, prefix) && server.firstTry))
      return servers.flatMap(
        ({ server, authoriser }) =>
          (authoriser?.sharedListings.get(agent.workspace) ?? server.publicListing)?.tools ?? [],
      )
    },
    async offerTo(turn) {
      const offers = await Promise.all(
        servers.map(({ server, authoriser }) => offerOfServer(server, authoriser, turn, sourcePrefixes)),
      )
      return {
        tools: offers.flatMap(({ tools }) => tools),
        instructions: offers.flatMap(({ instructions }) => instructions),
        standInFor: (name) => offers.map((offer) => offer.standInFor?.(name)).find(Boolean),
      }
    },
    servers: () =>
      servers.map(({ name, prefix, server }) => ({ name, agents: agentsUsing(prefix), ...server.state })),
    unusable: () =>
      servers
        .filter(({ server }) => server.state.status !== 'ok')
        .flatMap(({ name, server }) =>
          (server.publicListing?.tools ?? []).map((tool): [string, string] => [
            tool.name,
            `${name} is down.`,
          ]),
        ),
    async close() {
      await Promise.all(servers.map(({ release }) => release()))
    },
  }
}
