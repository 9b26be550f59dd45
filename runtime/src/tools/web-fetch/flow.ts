import { type Flow, fitsWildcard, NO_MARK, pageMark } from '@turnkeep/contracts'

/** A page is outside text, also on a trusted host. An address that is no web address is refused, and moves nothing. */
export function flowOfFetch(address: string, trustedHosts: readonly string[]): Flow {
  const url = URL.canParse(address) ? new URL(address) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return { brings: NO_MARK }
  const host = url.hostname.replace(/\.$/, '')
  const isTrusted = trustedHosts.some((pattern) => fitsWildcard(pattern.toLowerCase(), host))
  return { brings: pageMark(url), sends: isTrusted ? undefined : { address } }
}
