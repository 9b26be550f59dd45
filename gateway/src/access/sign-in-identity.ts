/**
 * A person whom an identity provider signs in acts under a "sign-in token", which keeps the claims that they came
 * with. The token counts only while the present config would still give those claims its rights.
 */
import {
  type Config,
  type OidcConfig,
  oidcWorkspaceAndAgents,
  type Role,
  SIGN_IN_ROLES,
  withoutEndSlash,
} from '@turnkeep/contracts'
import type { TokenRow } from '@turnkeep/db'
import { type Claims, roleOf, userOf } from './sign-in-claims.ts'

export const SIGN_IN_TOKEN_PREFIX = 'oidc:'

export const issuerOfProvider = ({ issuer }: OidcConfig): string => withoutEndSlash(issuer)

export const tokenNameOf = (user: string): string => SIGN_IN_TOKEN_PREFIX + user

export function isSignInToken({ name, principal, mintedBy }: TokenRow): boolean {
  if (principal.kind !== 'person' || mintedBy !== null) return false
  return name === tokenNameOf(principal.user) && /^https?:\/\//i.test(principal.issuer)
}

export interface Rights {
  role: Role
  /** Null means all. */
  agents: string[] | null
}

export const rightsOfToken = ({ principal, agents }: TokenRow): Rights => ({ role: principal.role, agents })

/** Undefined if the claims fit no rule. */
export function rightsOfClaims(config: Config, oidc: OidcConfig, claims: Claims): Rights | undefined {
  const role = roleOf(oidc, claims)
  if (role !== 'user') return role && { role, agents: null }
  return { role, agents: oidc.userAgents ?? oidcWorkspaceAndAgents(config, oidc).agents.slice(0, 1) }
}

const STRONGEST_FIRST: readonly Role[] = SIGN_IN_ROLES

/** Whether `rights` allow all that `other` do. */
export function includesRights(rights: Rights, other: Rights): boolean {
  if (STRONGEST_FIRST.indexOf(rights.role) > STRONGEST_FIRST.indexOf(other.role)) return false
  const { agents } = rights
  return agents === null || (other.agents?.every((name) => agents.includes(name)) ?? false)
}

/**
 * Whether this is a sign-in token that the config no longer allows: its provider is gone, or its claims now give less.
 * A token of 0.1.0 has no claims, so only its provider is checked. See `lacksStoredClaims`.
 */
export function hasSignInLapsed(token: TokenRow, config: Config): boolean {
  const { principal, claims } = token
  if (!isSignInToken(token) || principal.kind !== 'person') return false
  const { oidc } = config.signIn
  if (!oidc || principal.issuer !== issuerOfProvider(oidc)) return true
  // The defaults of `workspace` and `userAgents` follow the config's first agent. Adding an agent above it changes no rule.
  if (oidc.workspace !== undefined && token.workspaceId !== oidc.workspace) return true
  if (claims === null) return false
  const rights = rightsOfClaims(config, oidc, claims)
  if (!rights || userOf(oidc, claims) !== principal.user) return true
  const hasDefaultAgent = oidc.userAgents === undefined && token.agents?.length === 1
  return !includesRights(hasDefaultAgent ? { ...rights, agents: token.agents } : rights, rightsOfToken(token))
}

/**
 * A sign-in token of 0.1.0 cannot be judged by today's rules. So it serves no browser, although its stored work goes on.
 * The person's next sign-in stores the claims.
 */
export function lacksStoredClaims(token: TokenRow): boolean {
  return isSignInToken(token) && token.claims === null
}
