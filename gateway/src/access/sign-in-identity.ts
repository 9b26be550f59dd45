/** How the people of an identity provider, and the tokens under which they act, are known. */
import { type Config, type OidcConfig, type Principal, withoutEndSlash } from '@turnkeep/contracts'

export const issuerOfProvider = ({ issuer }: OidcConfig): string => withoutEndSlash(issuer)

export const tokenNameOf = (user: string): string => `oidc:${user}`

/** Whether the issuer could be a provider that has left the config. */
export function isOfOtherProvider(principal: Principal, { signIn: { oidc } }: Config): boolean {
  if (principal.kind !== 'person' || !/^https?:\/\//i.test(principal.issuer)) return false
  return !oidc || principal.issuer !== issuerOfProvider(oidc)
}

/** A sign-in's token counts only while the config has the provider that vouched for it. */
export function hasLostProvider(
  { name, principal }: { name: string; principal: Principal },
  config: Config,
): boolean {
  return (
    principal.kind === 'person' &&
    name === tokenNameOf(principal.user) &&
    isOfOtherProvider(principal, config)
  )
}
