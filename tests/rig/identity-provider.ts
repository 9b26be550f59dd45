/** A real OpenID provider on loopback. Its sign-in page has one link for each account. */
import { generateKeyPairSync } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import Provider from 'oidc-provider'

const CLIENT = { clientId: 'turnkeep', clientSecret: 'the-client-secret-of-the-tests' }
const SCOPES = 'openid email profile'

/** `accounts` holds each one's claims, and may be changed meanwhile. `callbackPath` is where its client returns to. */
export async function startIdentityProvider(
  publicUrl: string,
  accounts: Record<string, object>,
  callbackPath = '/api/v1/session/oidc/callback',
) {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  // To a browser this is another site than 127.0.0.1, as a real provider is.
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.clientId,
        client_secret: CLIENT.clientSecret,
        token_endpoint_auth_method: 'client_secret_post',
        redirect_uris: [publicUrl + callbackPath],
      },
    ],
    pkce: { required: () => true },
    claims: { email: ['email', 'email_verified'], profile: ['groups', 'realm'] },
    findAccount: (_: unknown, sub: string) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    features: { devInteractions: { enabled: false } },
    jwks: {
      keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })],
    },
    cookies: { keys: ['the-cookie-key-of-the-tests'] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
  })
  const answer = provider.callback()
  const state = { isDown: false }

  server.on('request', async (request, response) => {
    if (state.isDown) return response.writeHead(503).end()
    const { pathname, searchParams } = new URL(request.url ?? '', issuer)
    if (!pathname.startsWith('/interaction/')) return answer(request, response)
    const accountId = searchParams.get('as')
    if (accountId === null) {
      const links = Object.keys(accounts).map((name) => `<a href="?as=${name}">${name}</a>`)
      return response.writeHead(200, { 'content-type': 'text/html' }).end(links.join(' '))
    }
    if (!accounts[accountId])
      return provider.interactionFinished(request, response, { error: 'access_denied' })
    const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId })
    grant.addOIDCScope(SCOPES)
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    })
  })

  return {
    state,
    config: { issuer, ...CLIENT },
    /** Signs in at the provider as a browser would, and gives the URL that it sends the browser back to. */
    async approve(start: string, account: string) {
      const jar = new Map<string, string>()
      let url = new URL(start)
      while (url.origin === issuer) {
        if (url.pathname.startsWith('/interaction/')) url.searchParams.set('as', account)
        const response = await fetch(url, {
          redirect: 'manual',
          headers: { cookie: [...jar.values()].join('; ') },
        })
        for (const line of response.headers.getSetCookie()) jar.set(line.split('=')[0], line.split(';')[0])
        const location = response.headers.get('location')
        if (!location) throw new Error(`The provider answered: ${await response.text()}`)
        url = new URL(location, issuer)
      }
      return url
    },
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}
