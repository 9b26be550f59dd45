/** Who is making a request, and which workspaces and agents that names. */
import type { Authority } from '@turnkeep/contracts'
import {
  type AgentConfig,
  type Audience,
  type Config,
  type Principal,
  privateTo,
  quote,
  suggest,
  workspacesOf,
} from '@turnkeep/contracts'
import type { TokenRow } from '@turnkeep/db'
import { Effect } from 'effect'
import { authorityWithoutToken, reachesAgent } from './authority.ts'
import { Refusal, refuse } from './refusal.ts'

/** The authority of a request, together with where its credential belongs. */
export interface Caller extends Authority {
  /** Set for a browser that is signed in. */
  sessionId?: string | undefined
  /** The token's name, which is also the issuer of the users that it speaks for. */
  name: string
  workspace: string
}

export const SERVER_NAME = 'server'

export function serverCaller(config: Config): Caller {
  const principal: Principal = { kind: 'service', name: SERVER_NAME, role: 'admin' }
  return { ...authorityWithoutToken(principal), name: SERVER_NAME, workspace: workspacesOf(config)[0] }
}

export function tokenCaller({ id, name, workspaceId, principal, agents }: TokenRow): Caller {
  return { principal, tokenId: id, agents, toolLists: [], name, workspace: workspaceId }
}

/** The server's own token has no row, and is the only credential that spans workspaces. */
export function hasServerToken({ tokenId }: Caller): boolean {
  return tokenId === null
}

/** The one workspace that a read may touch, or null for all. `chosen` has been checked by `checkWorkspace`. */
export function workspaceOf(caller: Caller, chosen?: string): string | null {
  return chosen ?? (hasServerToken(caller) ? null : caller.workspace)
}

export function checkWorkspace(caller: Caller, config: Config, chosen: string): Effect.Effect<void, Refusal> {
  const known = hasServerToken(caller) ? workspacesOf(config) : [caller.workspace]
  if (known.includes(chosen)) return Effect.void
  return refuse('not_found', `This token sees no workspace named ${quote(chosen)}. ${suggest(chosen, known)}`)
}

export function ownAudience({ principal }: Caller): Audience | null {
  return principal.kind === 'person' ? privateTo(principal.personId) : null
}

/** The issuer of work that the caller makes for itself, such as a schedule or a work item. */
export function ownIssuer({ principal }: Caller): string {
  return principal.kind === 'person' ? principal.issuer : principal.name
}

export type NamedAgent = AgentConfig & { name: string }

/** The agents that a caller reaches. The first is its default. */
export function agentsOf(caller: Caller, config: Config, chosenWorkspace?: string): NamedAgent[] {
  const workspace = workspaceOf(caller, chosenWorkspace)
  return Object.entries(config.agents)
    .map(([name, agent]) => ({ ...agent, name }))
    .filter((agent) => (workspace ?? agent.workspace) === agent.workspace && reachesAgent(caller, agent.name))
}

function findAmong(agents: readonly NamedAgent[], name: string | undefined): NamedAgent | Refusal {
  const agent = agents.find((candidate) => candidate.name === (name ?? candidate.name))
  if (agent) return agent
  if (name === undefined)
    return refuse('unknown_agent', 'This token reaches no agent. Ask an admin for another.')
  const names = agents.map((candidate) => candidate.name)
  return refuse('unknown_agent', `This token reaches no agent named ${quote(name)}. ${suggest(name, names)}`)
}

/** The agent of this name among those given, or the first when there is no name. */
export function chooseAgent(
  agents: readonly NamedAgent[],
  name: string | undefined,
): Effect.Effect<NamedAgent, Refusal> {
  const found = findAmong(agents, name)
  return found instanceof Refusal ? found : Effect.succeed(found)
}

/** `chooseAgent` for an async function: it throws the refusal. */
export function agentNamed(agents: readonly NamedAgent[], name: string): NamedAgent {
  const found = findAmong(agents, name)
  if (found instanceof Refusal) throw found
  return found
}
