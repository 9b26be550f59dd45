/** Who a provider's claims make someone here. Whoever fits no rule is nobody. */
import {
  fitsWildcard,
  Identifier,
  type OidcConfig,
  SIGN_IN_ROLES,
  type SignInRole,
} from '@turnkeep/contracts'
import { Predicate } from 'effect'

export type Claims = Record<string, unknown>

/** A dot leads into an object, unless the claim's own name holds it, as a URL does. */
function valuesOf(claims: Claims, name: string): string[] {
  // Many providers let anyone type in any address.
  if (name === 'email' && String(claims.email_verified) !== 'true') return []
  const into = (value: unknown, key: string): unknown => (Predicate.isObject(value) ? value[key] : undefined)
  const value = claims[name] ?? name.split('.').reduce(into, claims)
  return [value]
    .flat()
    .filter((each) => ['string', 'number', 'boolean'].includes(typeof each))
    .map(String)
}

export function lacksClaims({ roles, userClaim }: OidcConfig, claims: Claims): boolean {
  const used = [userClaim, ...Object.values(roles).flat().flatMap(Object.keys)]
  return used.some((name) => valuesOf(claims, name).length === 0)
}

export function userOf({ userClaim }: OidcConfig, claims: Claims): string | undefined {
  const values = valuesOf(claims, userClaim)
  return values.length === 1 ? Identifier.safeParse(values[0]).data : undefined
}

/** The strongest role that fits. */
export function roleOf({ roles }: OidcConfig, claims: Claims): SignInRole | undefined {
  const holds = ([name, wanted]: [string, string[]]): boolean =>
    valuesOf(claims, name).some((value) => wanted.some((pattern) => fitsWildcard(pattern, value)))
  return SIGN_IN_ROLES.find((role) => roles[role]?.some((rule) => Object.entries(rule).every(holds)))
}
