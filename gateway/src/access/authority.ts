/** Questions about one authority, or about two. None needs the database. */
import type { Authority, Principal } from '@turnkeep/contracts'
import { canonicalJson } from '@turnkeep/contracts'

/** The one test of whether an authority, or a token, may use an agent. */
export function reachesAgent({ agents }: Pick<Authority, 'agents'>, agent: string): boolean {
  return agents === null || agents.includes(agent)
}

/** For a sender whom a surface or the config vouches for. No token limits which agents it uses. */
export function authorityWithoutToken(
  principal: Principal,
  limits: Partial<Pick<Authority, 'toolLists' | 'policySurface'>> = {},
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

/** Whether `a` is limited by a list of tools that `b` is free of. */
export function hasFewerTools(a: Authority, b: Authority): boolean {
  const listsOfB = b.toolLists.map(String)
  return a.toolLists.some((list) => !listsOfB.includes(String(list)))
}
