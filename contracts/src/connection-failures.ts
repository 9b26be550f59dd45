/** Names the causes of a failed connection that a bare error code would hide. */

/** The `code` of an error whose message says what a proxy did. */
export const PROXY_ERROR_CODE = 'ERR_PROXY'

const UNKNOWN_AUTHORITY =
  /^(SELF_SIGNED_CERT_IN_CHAIN|DEPTH_ZERO_SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT(_LOCALLY)?)$/

export const isUnknownAuthority = (code: string): boolean => UNKNOWN_AUTHORITY.test(code)

/** A clause with the cause and its fix, if a proxy or a certificate is behind this error or one of its causes. */
export function explainConnectionFailure(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined
  const code = 'code' in error ? String(error.code) : ''
  if (code === PROXY_ERROR_CODE) return error.message
  if (isUnknownAuthority(code))
    return `the certificate is from an authority that is not trusted here, ${code}: start Turnkeep with NODE_EXTRA_CA_CERTS set to that authority’s PEM file`
  return explainConnectionFailure(error.cause)
}
