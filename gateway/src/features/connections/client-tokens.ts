/** Tokens for client credentials. The config can get a new one at any time, so each node keeps its own in memory. */
import { randomUUID } from 'node:crypto'
import type { AuthorisedSource, OAuthSettings } from '@turnkeep/contracts'
import { type Credential, loadOAuth } from '@turnkeep/runtime'
import { refreshInMsOf } from './credentials.ts'

type Kept = Credential & { renewAt: number }

const kept = new WeakMap<OAuthSettings, Promise<Kept>>()

async function requestToken(source: AuthorisedSource, auth: OAuthSettings): Promise<Kept> {
  const oauth = await loadOAuth()
  const server = await oauth.discover(source, auth)
  const scope = (auth.scopes ?? server.scopes).join(' ')
  const grant = { ...auth.parameters, grant_type: 'client_credentials', ...(scope && { scope }) }
  const tokens = await oauth.requestTokens({ server, auth, registered: undefined }, grant)
  const renewAt = performance.now() + (refreshInMsOf(tokens) ?? Number.POSITIVE_INFINITY)
  return { token: tokens.accessToken, version: randomUUID(), renewAt }
}

/** Calls that need a new token at the same time share one request. */
export async function clientToken(
  source: AuthorisedSource,
  auth: OAuthSettings,
  refused?: Credential,
): Promise<Credential> {
  const earlier = kept.get(auth)
  const known = earlier && (await earlier)
  if (known && known.version !== refused?.version && performance.now() < known.renewAt) return known
  const current = kept.get(auth)
  if (current && current !== earlier) return current
  const next = requestToken(source, auth)
  kept.set(auth, next)
  next.catch(() => kept.delete(auth))
  return next
}
