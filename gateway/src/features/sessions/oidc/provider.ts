/** The authorization code flow, with PKCE, state and nonce. Only a config that names a provider loads this. */
import type { OidcConfig } from '@turnkeep/contracts'
import * as openid from 'openid-client'
import { type Claims, lacksClaims, lacksGroups, mergeClaims } from '../../../access/sign-in-claims.ts'
import { fetchGroups } from './entra-groups.ts'

const TIMEOUT_SECONDS = 10

/** What the browser keeps between leaving for the provider and coming back. */
export interface Flow {
  state: string
  nonce: string
  verifier: string
}

export interface Provider {
  begin(): Promise<{ url: URL; flow: Flow }>
  /** `search` is the query that the browser came back with. */
  finish(search: string, flow: Flow): Promise<Claims>
}

export async function discover(oidc: OidcConfig, callback: string): Promise<Provider> {
  const { issuer, clientId, clientSecret, clientAuth, scopes } = oidc
  const sendSecret = clientAuth === 'basic' ? openid.ClientSecretBasic : openid.ClientSecretPost
  const server = new URL(issuer)
  const client = await openid.discovery(
    server,
    clientId,
    undefined,
    clientSecret ? sendSecret(clientSecret) : openid.None(),
    // The config takes plain HTTP only for loopback.
    { timeout: TIMEOUT_SECONDS, execute: server.protocol === 'http:' ? [openid.allowInsecureRequests] : [] },
  )
  return {
    async begin() {
      const [state, nonce, verifier] = [
        openid.randomState(),
        openid.randomNonce(),
        openid.randomPKCECodeVerifier(),
      ]
      const url = openid.buildAuthorizationUrl(client, {
        redirect_uri: callback,
        scope: [...new Set(['openid', ...scopes])].join(' '),
        state,
        nonce,
        code_challenge: await openid.calculatePKCECodeChallenge(verifier),
        code_challenge_method: 'S256',
      })
      return { url, flow: { state, nonce, verifier } }
    },

    async finish(search, flow) {
      const tokens = await openid.authorizationCodeGrant(client, new URL(callback + search), {
        expectedState: flow.state,
        expectedNonce: flow.nonce,
        pkceCodeVerifier: flow.verifier,
      })
      const inToken = tokens.claims()
      if (!inToken) throw new Error('The provider sent no ID token')
      const groups = lacksGroups(oidc, inToken) && (await fetchGroups(client, tokens.access_token))
      const claims = groups ? { ...inToken, groups } : inToken
      if (!lacksClaims(oidc, claims) || !client.serverMetadata().userinfo_endpoint) return claims
      return mergeClaims(claims, await openid.fetchUserInfo(client, tokens.access_token, claims.sub))
    },
  }
}
