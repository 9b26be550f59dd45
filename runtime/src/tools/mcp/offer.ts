/** What one server has for one step of a turn. */
import { principalId, type Tool } from '@turnkeep/contracts'
import { isGranted, isListed, mayGrantUnder, type Requester } from '../policy/policy.ts'
import type { Offer, Offeree } from '../source.ts'
import { createStandIn } from '../stand-in.ts'
import type { Access, Authoriser } from './access.ts'
import { connectToolName, isInNamespace } from './names.ts'
import type { Server } from './server.ts'
import type { ServerSetup } from './setup.ts'
import type { Listing } from './tools.ts'

function offerOf(listing: Listing | undefined, turn: Offeree, requester: Requester): Offer {
  const { tools = [], instructions } = listing ?? {}
  const isUsable = (tool: Tool): boolean =>
    isGranted(turn.agent.tools, tool, requester) && isListed(turn.toolLists, tool, requester)
  return { tools, instructions: instructions && tools.some(isUsable) ? [instructions] : [] }
}

/** It waits while there is no connection, and afterwards only says so. It needs no rule, as it reads nothing. */
function connectTool({ name: server, namespace }: ServerSetup, access: Access): Tool {
  const { prefix } = namespace
  const definition = {
    name: connectToolName(namespace),
    description: `Connects the account for ${server}, asking for a sign-in if one is needed, and waits for that. Its tools (${prefix}…) are listed afterwards. Call this when the task needs ${server}.`,
    input: { type: 'object', properties: {} },
    implied: true,
    private: false,
  }
  if ('obstacle' in access) return createStandIn(definition, access.obstacle)
  const text = `${server} is connected. You now have those of its tools (${prefix}…) that you may use.`
  return { ...definition, effect: 'read', run: async () => ({ text }) }
}

/** The config may mark arguments as sensitive, and they must be masked although the tool is not known yet. */
const sensitiveFieldsOf = ({ config }: ServerSetup): string[] =>
  Object.values(config.toolSettings).flatMap(({ sensitive = [] }) => sensitive)

export async function offerOfServer(
  server: Server,
  authoriser: Authoriser | undefined,
  turn: Offeree,
  sourcePrefixes: readonly string[],
): Promise<Offer> {
  const { setup } = server
  const { workspaceId: workspace, scope, principal } = turn
  const user = { workspace, scope, principal }
  const requester = { sender: principal, surface: turn.route.surface, sourcePrefixes }
  if (!mayGrantUnder(turn.agent.tools, turn.toolLists, setup.namespace, requester))
    return { tools: server.publicListing?.tools ?? [], instructions: [] }
  if (!authoriser) {
    await server.firstTry
    const own = server.slots.find(server.holderOf(user))?.known?.listing
    return offerOf(own ?? server.publicListing, turn, requester)
  }

  const access = await authoriser.accessOf(user)
  const isPersonal = setup.config.auth?.identity === 'person'
  const connect = connectTool(setup, access)
  if ('listing' in access) {
    // Instructions may tell of the account, and the person has not agreed that others in the conversation learn that.
    const { instructions } =
      (isPersonal && scope !== principalId(principal) ? server.publicListing : access.listing) ?? {}
    return {
      ...offerOf({ ...access.listing, instructions }, turn, requester),
      standInFor: (name) => (name === connect.name ? connect : undefined),
    }
  }

  const standInFor = (name: string): Tool | undefined =>
    isInNamespace(setup.namespace, name)
      ? createStandIn({ name, sensitive: sensitiveFieldsOf(setup) }, access.obstacle)
      : undefined
  // A service has no account to connect. If it calls a tool all the same, it is told so.
  if (isPersonal && principal.kind !== 'person') return { tools: [], instructions: [], standInFor }
  await server.firstTry
  const { tools, instructions } = offerOf(server.publicListing, turn, requester)
  // The person's own version of a tool may have another schema, so a call is checked only once that is known.
  const waiting = tools.map((tool) => createStandIn(tool, access.obstacle))
  return { tools: [connect, ...waiting], instructions, standInFor }
}
