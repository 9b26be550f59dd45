/** The tools of the config's OpenAPI documents. A document that cannot be read stops neither the node nor other tools. */
import type { AgentConfig } from '@turnkeep/contracts'
import { mayGrant, namespaceOf } from '../mcp/names.ts'
import { findSecrets } from '../secrets.ts'
import type { OpenSource } from '../source.ts'
import type { Api } from './api.ts'
import type { ApiSetup } from './load.ts'

/** For each node, the APIs of the config that it opened last. */
const lastOpened = new WeakMap<object, Api[]>()

const keyOf = ({ config, settings, folder }: ApiSetup): string =>
  JSON.stringify([config.spec, settings, folder])

export const openOpenApiTools: OpenSource = async (context) => {
  const { config, folder, log, alert, node = context } = context
  const earlier = lastOpened.get(node) ?? []
  lastOpened.delete(node)
  for (const { setup } of earlier)
    if (!Object.hasOwn(config.openapi, setup.name)) alert(`openapi.${setup.name}`, null)
  if (Object.keys(config.openapi).length === 0) return undefined

  const [{ Api }, { readSettingsOf }] = await Promise.all([import('./api.ts'), import('./load.ts')])
  const sourceNames = Object.keys({ ...config.openapi, ...config.mcpServers })
  const reporter = { log, alert, secrets: findSecrets(config, context.variables, []) }
  const apis = Object.entries(config.openapi).map(([name, entry]) => {
    const settings = readSettingsOf(entry, namespaceOf(name, sourceNames))
    const setup = { name, config: entry, settings, folder, userAgent: `turnkeep/${context.version}` }
    return new Api(setup, reporter, earlier.find((api) => keyOf(api.setup) === keyOf(setup))?.operations)
  })
  lastOpened.set(node, apis)

  const usedBy = (api: Api, { tools }: AgentConfig): boolean =>
    mayGrant(tools, api.setup.settings.namespace.prefix)
  return {
    async tools(agent) {
      const used = apis.filter((api) => usedBy(api, agent))
      await Promise.all(used.map(({ firstTry }) => firstTry))
      return used.flatMap(({ tools }) => tools)
    },
    apis: () =>
      apis.map((api) => ({
        name: api.setup.name,
        agents: Object.entries(config.agents).flatMap(([name, agent]) => (usedBy(api, agent) ? [name] : [])),
        ...api.health,
      })),
    async close() {
      for (const api of apis) api.close()
    },
  }
}
