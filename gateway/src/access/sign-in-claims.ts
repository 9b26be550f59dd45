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

const isYes = (value: unknown): boolean => /^(true|1)$/i.test(String(value))

/** Entra ID names its tenant in every token. */
const isFromEntra = (claims: Claims): boolean => typeof claims.tid === 'string'

/** Entra ID sends no `email_verified`. Its `xms_edov` says that the address's domain belongs to the person's tenant. */
function hasVerifiedEmail(claims: Claims): boolean {
  return claims.email_verified === undefined
    ? isYes(claims.xms_edov)
    : String(claims.email_verified) === 'true'
}

/** Past 200 groups, Entra ID sends a note in place of the list. */
function hasGroupOverage(claims: Claims): boolean {
  const hasNote = Predicate.hasProperty(claims._claim_names, 'groups') || isYes(claims.hasgroups)
  return isFromEntra(claims) && claims.groups === undefined && hasNote
}

/** `realm.roles` is the field `roles` of the claim `realm`, unless a claim has that whole name, as a URL can. */
function valuesOf(claims: Claims, name: string): string[] {
  // Many providers let anyone type in any address.
  if (name === 'email' && !hasVerifiedEmail(claims)) return []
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
  function hasClaim([name, wanted]: [string, string[]]): boolean {
    // An address keeps the capitals that it was typed with. Only ASCII is folded, so no look-alike becomes a letter.
    const isAddress =
      name === 'email' || (isFromEntra(claims) && ['preferred_username', 'upn'].includes(name))
    const fold = (text: string): string =>
      isAddress ? text.replace(/[A-Z]/g, (each) => each.toLowerCase()) : text
    return valuesOf(claims, name).some((value) =>
      wanted.some((pattern) => fitsWildcard(fold(pattern), fold(value))),
    )
  }
  return SIGN_IN_ROLES.find((role) => roles[role]?.some((rule) => Object.entries(rule).every(hasClaim)))
}

/** The userinfo endpoint's claims win. An address and its proof come from one source, so neither vouches for another. */
export function mergeClaims(token: Claims, userinfo: Claims): Claims {
  const isSameAddress = userinfo.email === undefined || userinfo.email === token.email
  if (isSameAddress || (token.email === undefined && token.xms_edov === undefined))
    return { ...token, ...userinfo }
  const source = hasVerifiedEmail(token) && !hasVerifiedEmail(userinfo) ? token : userinfo
  const { email, email_verified, xms_edov } = source
  return { ...token, ...userinfo, email, email_verified, xms_edov }
}

/** Whether a rule for a stronger role than the claims give names this claim. */
function couldGainFrom(name: string, oidc: OidcConfig, claims: Claims): boolean {
  const role = roleOf(oidc, claims)
  const stronger = role ? SIGN_IN_ROLES.slice(0, SIGN_IN_ROLES.indexOf(role)) : SIGN_IN_ROLES
  return stronger.some((each) => oidc.roles[each]?.some((rule) => name in rule))
}

/** Whether Entra ID left out groups that might give a stronger role. */
export function lacksGroups(oidc: OidcConfig, claims: Claims): boolean {
  return hasGroupOverage(claims) && couldGainFrom('groups', oidc, claims)
}

/** Sentences for the log, on claims that the config needs and that the provider withheld. */
export function explainGaps(oidc: OidcConfig, claims: Claims): string[] {
  const needsEmail = oidc.userClaim === 'email' || couldGainFrom('email', oidc, claims)
  const emailFix = isFromEntra(claims)
    ? 'add the optional claims email and xms_edov to the ID token in Entra ID'
    : 'the provider must send email_verified'
  return [
    needsEmail && !hasVerifiedEmail(claims) && `No verified email came: ${emailFix}.`,
    lacksGroups(oidc, claims) &&
      'They are in too many groups for a token, and Microsoft Graph refused the list: add User.Read to scopes, or use app roles.',
  ].filter((sentence) => sentence !== false)
}
