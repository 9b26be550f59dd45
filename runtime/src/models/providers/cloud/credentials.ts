/** What the clouds share in signing in: when the machine's identity is used, and how credentials travel. */
import { explainConnectionFailure, type ProviderConfigOf } from '@turnkeep/contracts'
import { fromHttpFailure } from '../../http-errors.ts'
import { ModelError } from '../../model-error.ts'
import { fetchForSdk } from '../../transport.ts'

/** Calls wait together for one token, so a request for it that never ended would hold up all later calls. */
export const TOKEN_TIMEOUT_MS = 30_000

/** Gives the headers that prove who calls. The SDK behind it keeps a token until shortly before it expires. */
export type Credentials = () => Promise<Record<string, string>>

/** The hosts of each cloud's models. Elsewhere in the clouds' domains, anyone can run a server. */
const OWN_HOSTS = {
  azure: /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/,
  vertex: /(^|[.-])aiplatform(-\w+\.p|\.\w+\.rep)?\.googleapis\.com$/,
  bedrock: /(^|\.)bedrock-runtime(-fips)?\.[a-z]+(-[a-z]+)+-\d+\.((vpce\.)?amazonaws\.com|api\.aws)$/,
}

/** Like a vendor's key variable, the machine's identity goes to another address only if the config says so. */
export function usesIdentity({
  type,
  useIdentity,
  baseUrl,
}: ProviderConfigOf<keyof typeof OWN_HOSTS>): boolean {
  if (useIdentity !== undefined || baseUrl === undefined) return useIdentity ?? true
  const { protocol, hostname } = new URL(baseUrl)
  return protocol === 'https:' && OWN_HOSTS[type].test(hostname)
}

/** The SDKs wrap a network's errors, and often keep only their text. */
const OUTAGE =
  /fetch failed|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|UND_ERR|network_error|endpoints_resolution_error|temporarily_unavailable|TimeoutError/

/** For a call that was not sent. It is retried even so, because a metadata server that is slow looks like no identity. */
export function fromSignInFailure(error: unknown): ModelError {
  const { name, message } = error instanceof Error ? error : new Error(String(error))
  const { status, $metadata } = Object(error)
  const blocked = explainConnectionFailure(error)
  const isOutage =
    blocked || OUTAGE.test(`${name} ${message}`) || (status ?? $metadata?.httpStatusCode) >= 429
  const body = { code: name, message }
  return new ModelError({
    ...fromHttpFailure({ status: isOutage ? 503 : 401, headers: undefined, wording: '', body }),
    diagnosis: isOutage
      ? `The cloud’s sign-in service ${blocked ? `cannot be reached: ${blocked}` : 'could not be reached, or failed'}.`
      : 'Signing in to the cloud failed: check the provider’s credentials, or the machine’s identity.',
    retryable: true,
  })
}

/** Credentials whose SDK is loaded only when they are first needed. */
export function openedOnce(open: () => Promise<Credentials>): Credentials {
  let opened: Promise<Credentials> | undefined
  return async () => {
    opened ??= open()
    return (await opened)()
  }
}

/**
 * A `fetch` that adds the credentials, and takes them to no redirect. An error may quote them, as Bedrock does for a
 * wrong signature. A token that the cloud issued is not among the config's secrets, so it is masked here.
 */
export function fetchWith(credentials: Credentials): typeof fetch {
  return async (url, init) => {
    const added = await credentials().catch((error) => Promise.reject(fromSignInFailure(error)))
    const headers = new Headers(init?.headers)
    for (const [name, value] of Object.entries(added)) headers.set(name, value)
    const response = await fetchForSdk(url, { ...init, headers, redirect: 'manual' })
    if (response.ok) return response
    let text = await response.text()
    for (const token of [added.authorization?.replace(/^Bearer /, ''), added['x-amz-security-token']]) {
      if (token) text = text.replaceAll(token, '[redacted]')
    }
    return new Response(text || null, response)
  }
}

export function postJson(
  send: typeof fetch,
  url: string,
  json: object,
  { headers: given, signal }: { headers: Record<string, string>; signal: AbortSignal },
): Promise<Response> {
  const headers = new Headers(given)
  headers.set('content-type', 'application/json')
  return send(url, { method: 'POST', headers, body: JSON.stringify(json), signal })
}
