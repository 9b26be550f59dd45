/** Questions about one authority, or about two. None needs the database. */
import type { Authority, Principal } from '@turnkeep/contracts'
import { canonicalJson } from '@turnkeep/contracts'

/** The one test of whether an authority, or a token, may use an agent. */
export function reachesAgent({ agents }: Pick<Authority, 'agents'>, agent: string): boolean {
  return agents === null || agents.includes(agent)
}

/** For a sender whom a surface or the config vouches for. It reaches every agent unless `limits` names some. */
export function authorityWithoutToken(
  principal: Principal,
  limits: Partial<Pick<Authority, 'agents' | 'toolLists' | 'policySurface'>> = {},
): Authority {
  return { principal, tokenId: null, agents: null, toolLists: [], ...limits }
}

/** Only the fields of an authority, from a value that may hold more, such as a caller. */
export function authorityOf({ principal, tokenId, agents, toolLists, policySurface }: Authority): Authority {
  return { principal, tokenId, agents, toolLists, policySurface }
}

/** A display name proves nothing, so it is the one part that is not compared. */
function comparable(authority: Authority): string {
  return canonicalJson({
    ...authorityOf(authority),
    principal: { ...authority.principal, displayName: undefined },
  })
}

/** Two messages may share a turn only if this holds, so that revoking either token stops its own message. */
export function isSameAuthority(a: Authority, b: Authority): boolean {
  return comparable(a) === comparable(b)
}

/** Whether `a` cannot use an agent that `b` can. */
export function hasFewerAgents(a: Pick<Authority, 'agents'>, b: Pick<Authority, 'agents'>): boolean {
  return b.agents === null ? a.agents !== null : !b.agents.every((agent) => reachesAgent(a, agent))
}

/** Whether `a` lacks an agent that `b` has, or is limited by a list of tools that `b` is free of. */
export function isNarrower(a: Authority, b: Authority): boolean {
  const listsOfB = b.toolLists.map(String)
  if (a.toolLists.some((list) => !listsOfB.includes(String(list)))) return true
  // One token has one list of agents, although a row of format 1 does not repeat it.
  return (a.tokenId === null || a.tokenId !== b.tokenId) && hasFewerAgents(a, b)
}
