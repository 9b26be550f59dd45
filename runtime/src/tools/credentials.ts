/** How tools get a credential, send it, and report its refusal. The gateway stores and refreshes credentials. */
import { type Principal, type SourceAuth, ToolRefusal } from '@turnkeep/contracts'

/** A connection, and the turn's principal. For a shared connection, any principal gets the same credential. */
export interface CredentialRequest {
  workspace: string
  principal: Principal
  connection: string
}

export interface Credential {
  token: string
  /** Changes with the token. */
  version: string
}

/** Each method rejects with a `ToolRefusal` if the authorisation server fails. */
export interface CredentialLink {
  /** Refreshed first if that is due. Undefined if nobody has connected, or the credential has lapsed. */
  find(request: CredentialRequest): Promise<Credential | undefined>
  /** After the service has refused `refused`. With `isFinal`, or if it cannot be refreshed, the credential lapses. */
  renew(request: CredentialRequest, refused: Credential, isFinal: boolean): Promise<Credential | undefined>
}

/** The service did nothing, because the credential is not valid or, with `scopes`, does not reach far enough. */
export class CredentialRefused extends ToolRefusal {
  readonly scopes: string[] | undefined

  constructor(scopes?: string[]) {
    super(
      scopes ? `The service wants the scopes ${scopes.join(', ')}.` : 'The service refused the credential.',
    )
    this.scopes = scopes
  }
}

const MAX_SCOPES = 50

/** A parameter of a `WWW-Authenticate` header. */
export function challengeParameter(header: string | null | undefined, name: string): string | undefined {
  const [, quoted, bare] = new RegExp(`(?:^|[ ,])${name}=(?:"([^"]*)"|([^\\s,]+))`).exec(header ?? '') ?? []
  return quoted ?? bare
}

export const scopesIn = (text: string | undefined): string[] =>
  text?.match(/[!-~]{1,200}/g)?.slice(0, MAX_SCOPES) ?? []

/** For the answer to a request that carried a credential. `challenge` is its `WWW-Authenticate` header. */
export function throwIfCredentialRefused(status: number, challenge: string | null | undefined): void {
  const lacksScope = challengeParameter(challenge, 'error') === 'insufficient_scope'
  const scopes = scopesIn(challengeParameter(challenge, 'scope'))
  if (lacksScope && scopes.length > 0 && (status === 401 || status === 403))
    throw new CredentialRefused(scopes)
  if (status === 401 && !lacksScope) throw new CredentialRefused()
}

/** Adds the token to a request, in the place that the config names. The headers' names must be in lower case. */
export function addCredential(
  auth: SourceAuth,
  token: string,
  url: URL,
  headers: Record<string, string>,
): void {
  const { header = 'authorization', query, scheme } = auth.type === 'token' ? auth : {}
  const name = header.toLowerCase()
  if (query) {
    // Through `searchParams`, the separators in other parameters would be escaped.
    const others = url.search
      .slice(1)
      .split('&')
      .filter((part) => part && !new URLSearchParams(part).has(query))
    url.search = [...others, new URLSearchParams([[query, token]])].join('&')
    return
  }
  // People paste `user:password`, and base64 has no colon.
  const value =
    /^basic$/i.test(scheme ?? '') && token.includes(':') ? Buffer.from(token).toString('base64') : token
  headers[name] = `${scheme ?? (name === 'authorization' ? 'Bearer' : '')} ${value}`.trim()
}

/** For a process with no database. */
export const NO_CREDENTIALS: CredentialLink = { find: async () => undefined, renew: async () => undefined }
