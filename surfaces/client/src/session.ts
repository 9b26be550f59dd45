/** Signing in and out, for a page on the server's own origin. Its other calls then need no token. */
import { type Credential, SESSION_PATH, type SignInWays } from '@turnkeep/contracts'
import { fetchJson } from './call.ts'
import { withRetries } from './retry.ts'
import { type CallOptions, type Settings, withOptions } from './settings.ts'

export interface Session {
  /** The ways to sign in that the server offers besides a token and a link. */
  ways(options?: CallOptions): Promise<SignInWays>
  /** Trades a token, or the secret of a one-time link, for an HttpOnly cookie. */
  open(credential: Credential, options?: CallOptions): Promise<{ expiresAt: string }>
  close(options?: CallOptions): Promise<object>
}

export function sessionOf(base: Settings): Session {
  function send<T>(method: string, body: object | undefined, options: CallOptions | undefined): Promise<T> {
    const settings = withOptions(base, options)
    const request = { method, path: SESSION_PATH, body: body && JSON.stringify(body) }
    return withRetries(settings, method !== 'POST', () =>
      fetchJson<T>(settings, { ...request, accept: 'application/json' }),
    )
  }
  return {
    ways: (options) => send('GET', undefined, options),
    open: (credential, options) => send('POST', credential, options),
    close: (options) => send('DELETE', undefined, options),
  }
}
