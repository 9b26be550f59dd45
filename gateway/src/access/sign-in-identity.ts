/** How the people of an identity provider, and the tokens under which they act, are known. */
import { type Config, type OidcConfig, type Principal, withoutEndSlash } from '@turnkeep/contracts'
import type { TokenRow } from '@turnkeep/db'

export const issuerOfProvider = ({ issuer }: OidcConfig): string => withoutEndSlash(issuer)

export const tokenNameOf = (user: string): string => `oidc:${user}`

/** Whether the issuer could be a provider that has left the config. */
function isOfOtherProvider(principal: Principal, { signIn: { oidc } }: Config): boolean {
  if (principal.kind !== 'person' || !/^https?:\/\//i.test(principal.issuer)) return false
  return !oidc || principal.issuer !== issuerOfProvider(oidc)
}

/** Whether the token was made for someone whom an identity provider signed in. */
export function isSignInToken({ name, principal }: Pick<TokenRow, 'name' | 'principal'>): boolean {
  return principal.kind === 'person' && name === tokenNameOf(principal.user)
}

/** A sign-in's token counts only while the config has the provider that vouched for it. */
export function hasLostProvider(token: Pick<TokenRow, 'name' | 'principal'>, config: Config): boolean {
  return isSignInToken(token) && isOfOtherProvider(token.principal, config)
}
