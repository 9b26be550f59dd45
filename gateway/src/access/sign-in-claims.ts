/** Reads a user id and a role from an identity provider's claims, by the rules in `signIn.oidc`. */
import {
  fitsWildcard,
  Identifier,
  type OidcConfig,
  SIGN_IN_ROLES,
  type SignInRole,
} from '@turnkeep/contracts'
import { Predicate } from 'effect'

export type Claims = Record<string, unknown>

/** `realm.roles` is the field `roles` of the claim `realm`, unless a claim has that whole name, as a URL can. */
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

/** Whether the config names a claim that these lack. */
export function lacksClaims({ roles, userClaim }: OidcConfig, claims: Claims): boolean {
  const used = [userClaim, ...Object.values(roles).flat().flatMap(Object.keys)]
  return used.some((name) => valuesOf(claims, name).length === 0)
}

export function userOf({ userClaim }: OidcConfig, claims: Claims): string | undefined {
  const values = valuesOf(claims, userClaim)
  return values.length === 1 ? Identifier.safeParse(values[0]).data : undefined
}

/** The strongest role with a rule that the claims fit. */
export function roleOf({ roles }: OidcConfig, claims: Claims): SignInRole | undefined {
  const hasClaim = ([name, wanted]: [string, string[]]): boolean =>
    valuesOf(claims, name).some((value) => wanted.some((pattern) => fitsWildcard(pattern, value)))
  return SIGN_IN_ROLES.find((role) => roles[role]?.some((rule) => Object.entries(rule).every(hasClaim)))
}
