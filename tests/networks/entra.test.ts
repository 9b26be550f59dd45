/** A provider on loopback with Entra ID's claims, its thin userinfo endpoint, and Microsoft Graph's list of groups. */
import { createSign, generateKeyPairSync } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Config } from '@turnkeep/contracts'
import { afterAll, expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { withCookie } from '../rig/cookies.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'

const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
const OVERAGE = { _claim_names: { groups: 'src1' }, _claim_sources: { src1: { endpoint: 'not to be used' } } }
const next = { claims: {}, userinfo: {}, graphStatus: 200 }

function idToken(nonce: string | null) {
  const iat = Math.floor(Date.now() / 1000)
  const claims = {
    iss: issuer,
    aud: 'turnkeep',
    tid: 'tenant',
    ver: '2.0',
    iat,
    exp: iat + 600,
    nonce,
    ...next.claims,
  }
  const signed = [{ alg: 'RS256' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.')
  return `${signed}.${createSign('sha256').update(signed).sign(privateKey, 'base64url')}`
}

const server = createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', origin)
  const answer = (body: object, status = 200) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  if (pathname.endsWith('openid-configuration')) {
    const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` }
    return answer({
      issuer,
      ...endpoints,
      jwks_uri: `${origin}/keys`,
      userinfo_endpoint: `${origin}/oidc/userinfo`,
    })
  }
  if (pathname === '/keys') return answer({ keys: [publicKey.export({ format: 'jwk' })] })
  if (pathname === '/token') {
    const nonce = new URLSearchParams(await text(request)).get('code')
    return answer({ token_type: 'Bearer', access_token: 'for-graph', id_token: idToken(nonce) })
  }
  if (request.headers.authorization !== 'Bearer for-graph') return answer({}, 401)
  if (pathname === '/oidc/userinfo')
    return answer({ sub: next.claims.sub, email: next.claims.email, ...next.userinfo })
  if (pathname !== '/v1.0/me/transitiveMemberOf') return answer({}, 404)
  if (next.graphStatus !== 200) return answer({ error: { code: 'No' } }, next.graphStatus)
  if (searchParams.has('$skiptoken'))
    return answer({ value: [{ '@odata.type': '#microsoft.graph.group', id: 'support-id' }] })
  const value = [{ '@odata.type': '#microsoft.graph.administrativeUnit', id: 'platform-id' }]
  return answer({ value, '@odata.nextLink': `${origin}${pathname}?$skiptoken=2` })
}).listen(0, '127.0.0.1')
await once(server, 'listening')
afterAll(() => server.close().closeAllConnections())
const origin = `http://127.0.0.1:${server.address().port}`
const issuer = `${origin}/tenant/v2.0`

const roles = {
  admin: [{ roles: 'Turnkeep.Admin' }, { groups: 'platform-id' }],
  operator: { groups: 'support-id' },
  viewer: { preferred_username: 'audit@example.com' },
  user: { email: '*@example.com' },
}
const parts = {
  publicUrl: 'https://agents.example.com',
  signIn: { oidc: { issuer, clientId: 'turnkeep', roles } },
}
const rig = useNode(eitherDatabase, parts)

/** The role, or else the error that the sign-in page is sent. */
async function signIn(sub: string, claims: object, { userinfo = {}, graphStatus = 200 } = {}) {
  Object.assign(next, { claims: { sub, ...claims }, userinfo, graphStatus })
  const visit = async (path: string, cookie = '') =>
    (await fetch(`${rig.api.url}/api/v1/session/oidc${path}`, { redirect: 'manual', headers: { cookie } }))
      .headers
  const left = await visit('')
  const asked = new URL(left.get('location') ?? '').searchParams
  const query = `code=${asked.get('nonce')}&state=${asked.get('state')}`
  const back = await visit(`/callback?${query}`, left.get('set-cookie')?.split(';')[0])
  const session = back.getSetCookie().find((line) => line.startsWith('__Host-turnkeep_session='))
  if (!session) return back.get('location')?.split('error=')[1]
  return (await withCookie(rig.api.url, session.split(';')[0]).request('GET', '/me')).body.principal.role
}

test('an address without xms_edov gives no role, and the log says what to add', async () => {
  expect(await signIn('a', { email: 'a@example.com', preferred_username: 'a@example.com' })).toBe('no_role')
  expect(rig.logs.join()).toContain('add the optional claims email and xms_edov')
})

test.each([
  [{ email: 'Ada@Example.com', xms_edov: true }, 'user'],
  [{ email: 'ada@example.com', xms_edov: '1' }, 'user'],
  [{ email: 'ada@example.com', xms_edov: false }, 'no_role'],
  [{ email: 'ada@example.com', xms_edov: true, email_verified: false }, 'no_role'],
  [{ roles: ['Turnkeep.Admin'] }, 'admin'],
  [{ groups: ['support-id'] }, 'operator'],
  [{ preferred_username: 'Audit@Example.com' }, 'viewer'],
  [OVERAGE, 'operator'],
  [{ hasgroups: true }, 'operator'],
])('%j gives %s', async (claims, role) => {
  expect(await signIn('ada', claims)).toBe(role)
})

test('the token’s proof does not vouch for another address from userinfo', async () => {
  const userinfo = { email: 'eve@example.com' }
  expect(await signIn('eve', { email: 'eve@other.example', xms_edov: true }, { userinfo })).toBe('no_role')
  expect(await signIn('eve', { xms_edov: true }, { userinfo })).toBe('no_role')
})

test('if Graph refuses the groups the other claims decide, and if it is down nothing is decided', async () => {
  const claims = { ...OVERAGE, email: 'bo@example.com', xms_edov: true }
  expect(await signIn('bo', claims, { graphStatus: 403 })).toBe('user')
  expect(await signIn('bo', claims, { graphStatus: 503 })).toBe('invalid')
  expect(await signIn('bo', { ...claims, roles: ['Turnkeep.Admin'] }, { graphStatus: 503 })).toBe('admin')
  expect(rig.logs.join()).toContain('add User.Read to scopes')
})

test('an issuer that takes every tenant needs the tenant in each rule', () => {
  const issuer = 'https://login.microsoftonline.com/common/v2.0'
  const check = (admin: object) =>
    Config.safeParse(
      configFor(
        { baseUrl: origin },
        { ...parts, signIn: { oidc: { issuer, clientId: 'a', roles: { admin } } } },
      ),
    ).error?.message
  expect(check({ roles: 'Turnkeep.Admin' })).toContain('Any Entra tenant')
  expect(check({ roles: 'Turnkeep.Admin', tid: 'tenant' })).toBeUndefined()
})
