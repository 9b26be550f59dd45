/**
 * Work outlives the request that began it. So a stored authority is checked again before each model call, each tool
 * call and each start of scheduled work. It "stands" while its agent, its person and its credential all still do.
 */
import type { AgentConfig, Audience, Authority, Config } from '@turnkeep/contracts'
import { findAgent, isPrivate, isSurfaceIssuer, issuerOf, surfacesIn } from '@turnkeep/contracts'
import type { ConversationRow, Sql, TokenRow, TurnRow } from '@turnkeep/db'
import { findTokenBy, readGroupAbsences, validTokensOfService } from '@turnkeep/db'
import { reachesAgent } from './authority.ts'
import { findDisabled } from './disabled.ts'
import { hasSignInLapsed, isSignInToken } from './sign-in-identity.ts'
import { isInAllowList, isListed, mayMessageDirectly } from './surface-lists.ts'

/** An authority, and what it is about to be used for. */
export interface AuthorityInUse {
  authority: Authority
  workspaceId: string
  agent: string
  audience: Audience
  /** When the work was accepted, if that was not just now. A token that expired since does not take that back. */
  acceptedAt?: Date | undefined
}

/** The first part of the check that failed. */
export type Lapse = 'agentRemoved' | 'personDisabled' | 'notLetIn' | 'tokenEnded'

/** Policy goes by the groups that are stored with the work, so it would still grant what it gives to these. */
function grantsToAny(agent: AgentConfig | undefined, issuer: string, groups: readonly string[]): boolean {
  const names = groups.map((group) => `group:${issuer}/${group}`)
  const rules = agent ? [...agent.tools.allow, ...agent.tools.ask] : []
  return rules.some(({ when }) => when?.sender?.some((name) => names.includes(name)))
}

/** For a sender on a surface, by today's lists, and without the groups that they have left since they wrote. */
async function isStillLetIn(
  db: Sql,
  { authority: { principal }, workspaceId, agent, audience }: AuthorityInUse,
  config: Config,
): Promise<boolean> {
  if (principal.kind !== 'person') return true
  const found = surfacesIn(config, workspaceId).find((entry) => issuerOf(...entry) === principal.issuer)
  if (!found) return !isSurfaceIssuer(principal.issuer)
  const [surface, settings] = found
  const { user, issuer, groups = [] } = principal
  const absences = groups.length > 0 ? await readGroupAbsences(db, workspaceId, principal) : []
  const left = groups.filter((group) => absences.includes(group))
  if (grantsToAny(findAgent(config, agent), issuer, left)) return false
  const member = { user, groups: groups.filter((group) => !left.includes(group)) }
  if (principal.role === 'operator' && !isInAllowList(settings.operators, member)) return false
  if (isPrivate(audience)) return mayMessageDirectly(db, { workspaceId, surface }, settings, member)
  const here = `channel:${principal.issuer}/`
  // A private thread's id follows its channel's.
  const [channel = ''] = audience.slice(here.length).split('/')
  return !audience.startsWith(here) || isListed(settings.allow.channels, channel)
}

/**
 * A token that stands for a person's sign-in is short-lived by design, so their work goes on past its expiry. That is
 * a token from the identity provider, or one that an application minted, while the application has a valid token.
 */
async function outlivesExpiry(db: Sql, token: TokenRow): Promise<boolean> {
  const { parentId, principal, workspaceId } = token
  if (isSignInToken(token)) return true
  if (parentId === null || principal.kind !== 'person') return false
  const application = { kind: 'service', name: principal.issuer, role: 'app' } as const
  return (await validTokensOfService(db, workspaceId, application)).length > 0
}

/** A service rotates its token by minting another with the same name and role, which carries its work on. */
async function hasSuccessor(db: Sql, token: TokenRow, agent: string): Promise<boolean> {
  if (token.principal.kind !== 'service') return false
  const valid = await validTokensOfService(db, token.workspaceId, token.principal)
  return valid.some((other) => other.createdAt >= token.createdAt && reachesAgent(other, agent))
}

async function tokenStands(db: Sql, tokenId: string, use: AuthorityInUse, config: Config): Promise<boolean> {
  const token = await findTokenBy(db, 'id', tokenId)
  if (!token || !reachesAgent(token, use.agent) || hasSignInLapsed(token, config)) return false
  if (token.status === 'valid') return true
  if (token.status === 'expired') {
    const wasValidWhenAccepted = use.acceptedAt && token.expiresAt && use.acceptedAt <= token.expiresAt
    if (wasValidWhenAccepted || (await outlivesExpiry(db, token))) return true
  }
  return hasSuccessor(db, token, use.agent)
}

/** Undefined while the authority stands. In the usual case its statements share one round trip. */
export async function findLapse(db: Sql, use: AuthorityInUse, config: Config): Promise<Lapse | undefined> {
  const { authority, workspaceId, agent } = use
  const { principal, tokenId } = authority
  if (findAgent(config, agent)?.workspace !== workspaceId) return 'agentRemoved'
  const [disabled, credentialStands] = await Promise.all([
    findDisabled(db, workspaceId, principal),
    tokenId === null ? isStillLetIn(db, use, config) : tokenStands(db, tokenId, use, config),
  ])
  if (disabled) return 'personDisabled'
  if (credentialStands) return undefined
  return tokenId === null ? 'notLetIn' : 'tokenEnded'
}

/** `findLapse` for a turn, with the agent and audience of its conversation. */
export function findLapseOfTurn(
  db: Sql,
  { authority, workspaceId, origin, createdAt }: TurnRow,
  { agent, audience }: Pick<ConversationRow, 'agent' | 'audience'>,
  config: Config,
): Promise<Lapse | undefined> {
  // A child, its result and a handoff all carry on a turn that was accepted while the token was valid.
  const isPartOfEarlierTurn =
    origin.kind === 'delegation' || (origin.kind === 'continuation' && origin.cause !== 'follow-up')
  const acceptedAt = isPartOfEarlierTurn ? new Date(0) : createdAt
  return findLapse(db, { authority, workspaceId, agent, audience, acceptedAt }, config)
}

/**
 * Whether work may be passed to an agent under a stored authority. Rows of format 1 do not list their token's agents,
 * so the token's own row is asked as well.
 */
export async function mayPassWorkTo(db: Sql, authority: Authority, agent: string): Promise<boolean> {
  const token = authority.tokenId === null ? undefined : await findTokenBy(db, 'id', authority.tokenId)
  return reachesAgent(authority, agent) && reachesAgent(token ?? authority, agent)
}
