/** Who is asking, and what that lets them see. */
import {
  type AgentConfig,
  type Audience,
  type Config,
  type EventType,
  eventTypesIn,
  type Principal,
  privateTo,
  quote,
  suggest,
  type TranscriptEvent,
  workspacesOf,
} from '@turnkeep/contracts'
import type { Reach, TokenRow } from '@turnkeep/db'
import { Effect } from 'effect'
import { Refusal, refuse } from './refusal.ts'

export interface Caller {
  /** Null for the server's own token, which spans workspaces. */
  tokenId: string | null
  /** For a browser that is signed in. */
  sessionId?: string
  /** Also the issuer of the users that it speaks for. */
  name: string
  workspace: string
  principal: Principal
  agents: readonly string[] | null
}

export const SERVER_NAME = 'server'

export function serverCaller(config: Config): Caller {
  const principal: Principal = { kind: 'service', name: SERVER_NAME, role: 'admin' }
  return { tokenId: null, name: SERVER_NAME, workspace: workspacesOf(config)[0], principal, agents: null }
}

export function tokenCaller({ id, name, workspaceId, principal, agents }: TokenRow): Caller {
  return { tokenId: id, name, workspace: workspaceId, principal, agents }
}

/** The one workspace that a read may touch, or null for all. `chosen` has been checked by `checkWorkspace`. */
export function workspaceOf(caller: Caller, chosen?: string): string | null {
  return chosen ?? (caller.tokenId === null ? null : caller.workspace)
}

export function checkWorkspace(caller: Caller, config: Config, chosen: string): Effect.Effect<void, Refusal> {
  const known = caller.tokenId === null ? workspacesOf(config) : [caller.workspace]
  if (known.includes(chosen)) return Effect.void
  return refuse('not_found', `This token sees no workspace named ${quote(chosen)}. ${suggest(chosen, known)}`)
}

export function ownAudience({ principal }: Caller): Audience | null {
  return principal.kind === 'person' ? privateTo(principal.personId) : null
}

/** Of work that the caller makes for itself, such as a schedule or a work item. */
export function ownIssuer({ principal }: Caller): string {
  return principal.kind === 'person' ? principal.issuer : principal.name
}

/** The conversations that a caller may see. Every read of one, or of what derives from one, passes this. */
export function reachOf(caller: Caller, chosenWorkspace?: string): Reach {
  const reach = { workspaceId: workspaceOf(caller, chosenWorkspace), agents: caller.agents ?? undefined }
  switch (caller.principal.role) {
    case 'admin':
    case 'operator':
      return reach
    case 'viewer':
      return { ...reach, privateOnlyTo: ownAudience(caller) }
    case 'app':
      return { ...reach, issuer: caller.name }
    case 'user':
      return { ...reach, audience: ownAudience(caller) ?? privateTo('nobody') }
    case 'executor':
      return { ...reach, agents: [] }
  }
}

const ALL_EVENTS = eventTypesIn(['chat', 'activity', 'tool', 'diagnostic'])
const USER_EVENTS = eventTypesIn(['chat', 'activity'])

export function visibleEventTypes(caller: Caller): readonly EventType[] {
  return caller.principal.role === 'user' ? USER_EVENTS : ALL_EVENTS
}

function withoutMemories(event: TranscriptEvent): TranscriptEvent {
  if (event.type === 'context.added') return { ...event, data: { ...event.data, memories: undefined } }
  const holdsMemories = event.type === 'tool.result' && event.data.tool === 'memory_search'
  return holdsMemories
    ? { ...event, data: { ...event.data, text: '[A viewer sees no memories.]', artifacts: [] } }
    : event
}

/** A model's reasoning is for its provider alone, and what an application vouched for is between it and the agent. */
export function eventFor(caller: Caller, event: TranscriptEvent): TranscriptEvent {
  if (event.type === 'model.response') return { ...event, data: { ...event.data, replay: undefined } }
  if (caller.principal.role === 'viewer') return withoutMemories(event)
  if (caller.principal.role !== 'user' || event.type !== 'message.user') return event
  const { context: _, ...data } = event.data
  return { ...event, data }
}

export type NamedAgent = AgentConfig & { name: string }

/** The agents that a caller reaches. The first is its default. */
export function agentsOf(caller: Caller, config: Config, chosenWorkspace?: string): NamedAgent[] {
  const workspace = workspaceOf(caller, chosenWorkspace)
  return Object.entries(config.agents)
    .map(([name, agent]) => ({ ...agent, name }))
    .filter(
      (agent) =>
        (workspace ?? agent.workspace) === agent.workspace && (caller.agents?.includes(agent.name) ?? true),
    )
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

/** The same inside a transaction, where a refusal is thrown. */
export function agentNamed(agents: readonly NamedAgent[], name: string): NamedAgent {
  const found = findAmong(agents, name)
  if (found instanceof Refusal) throw found
  return found
}

/** Whether the caller is the application that speaks for this principal. */
export function speaksFor(caller: Caller, principal: Principal): principal is Principal & { kind: 'person' } {
  const isItsUser =
    principal.kind === 'person' && principal.role === 'user' && principal.issuer === caller.name
  return caller.principal.role === 'app' && isItsUser
}
