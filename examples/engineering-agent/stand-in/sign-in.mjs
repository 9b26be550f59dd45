// The tracker's OAuth server, with dynamic registration and PKCE. It asks for no password, so it is only for trying out.
import { createHash, randomUUID } from 'node:crypto'

const redirectsByClient = new Map()
const grantsByCode = new Map()
const accountsByToken = new Map()

export const accountOf = (request) =>
  accountsByToken.get(request.headers.authorization?.replace('Bearer ', ''))

function authorise(query) {
  if (!redirectsByClient.get(query.get('client_id'))?.includes(query.get('redirect_uri')))
    return [400, { error: 'invalid_client' }]
  if (!query.has('account')) {
    const links = ['ada', 'bob'].map(
      (account) => `<p><a href="?${query}&account=${account}">Sign in as ${account}</a>`,
    )
    return [
      200,
      `<!doctype html><title>Tracker</title><h1>Tracker</h1>${links.join('')}`,
      { 'content-type': 'text/html' },
    ]
  }
  const [code, back] = [randomUUID(), new URL(query.get('redirect_uri'))]
  grantsByCode.set(code, { account: query.get('account'), challenge: query.get('code_challenge') })
  back.search = new URLSearchParams({ code, state: query.get('state') })
  return [303, '', { location: back.href }]
}

function issueToken(form) {
  const grant = grantsByCode.get(form.get('code'))
  grantsByCode.delete(form.get('code'))
  const challenge = createHash('sha256')
    .update(form.get('code_verifier') ?? '')
    .digest('base64url')
  if (grant?.challenge !== challenge) return [400, { error: 'invalid_grant' }]
  const token = randomUUID()
  accountsByToken.set(token, grant.account)
  return [200, { access_token: token, token_type: 'Bearer' }]
}

/** The status, body and headers of the answer. */
export function answerSignIn({ origin, pathname, searchParams }, body) {
  if (pathname.startsWith('/.well-known/oauth-protected-resource'))
    return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }]
  if (pathname === '/.well-known/oauth-authorization-server') {
    const metadata = {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: ['none'],
    }
    return [200, metadata]
  }
  if (pathname === '/register') {
    const client = { ...JSON.parse(body), client_id: randomUUID(), token_endpoint_auth_method: 'none' }
    redirectsByClient.set(client.client_id, client.redirect_uris)
    return [201, client]
  }
  if (pathname === '/authorize') return authorise(searchParams)
  return pathname === '/token' ? issueToken(new URLSearchParams(body)) : [404, {}]
}
