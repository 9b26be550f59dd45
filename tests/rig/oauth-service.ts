/**
 * A service with its own OAuth server, on loopback. It demands PKCE and the registered redirect, takes each code and each
 * refresh token once, and ends a whole grant whose refresh token is used twice. Any other path is its API, which answers
 * with the caller's account. `/write` needs the scope `write`.
 */
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

interface Grant {
  account: string
  scope: string
  isEnded?: boolean
}

const secret = () => randomBytes(18).toString('hex')

export async function startOAuthService() {
  const clients = new Map([
    ['configured', { secret: 'the-configured-secret', redirects: undefined as string[] | undefined }],
  ])
  const codes = new Map<string, { grant: Grant; query: URLSearchParams }>()
  const refreshTokens = new Map<string, { grant: Grant; isUsed: boolean }>()
  const service = {
    url: '',
    /** By token. A test adds pasted tokens here, and clears it to let all expire. */
    accessTokens: new Map<string, Grant>(),
    /** The account of each call that the API took. */
    calls: [] as string[],
    grantTypes: [] as string[],
    registrations: 0,
    expiresIn: 3600,
    /** Awaited before a request for tokens is looked at. With a status, that is the answer. */
    beforeToken: async (_grantType: string): Promise<number | undefined> => undefined,
    /** Awaited after tokens have been issued, and before they are sent. */
    afterToken: async (_grantType: string) => {},
    endGrants() {
      service.accessTokens.clear()
      for (const { grant } of refreshTokens.values()) grant.isEnded = true
    },
    /** What a person does on the consent page. Gives the address to which the browser is sent back. */
    consent(page: string, account: string | undefined): string {
      const query = new URL(page).searchParams
      const [client, back] = [clients.get(query.get('client_id')), new URL(query.get('redirect_uri'))]
      if (
        !client ||
        client.redirects?.includes(back.href) === false ||
        query.get('code_challenge_method') !== 'S256'
      )
        throw new Error(`The consent page refuses ${page}`)
      back.searchParams.set('state', query.get('state'))
      const code = secret()
      if (account) codes.set(code, { grant: { account, scope: query.get('scope') ?? '' }, query })
      back.searchParams.set(account ? 'code' : 'error', account ? code : 'access_denied')
      return back.href
    },
    close: () => void server.close().closeAllConnections(),
  }

  function grantOf(form: URLSearchParams): Grant | undefined {
    if (form.get('grant_type') === 'client_credentials')
      return { account: 'the client', scope: form.get('scope') ?? '' }
    const given = codes.get(form.get('code'))
    if (given) {
      codes.delete(form.get('code'))
      const challenge = createHash('sha256').update(form.get('code_verifier')).digest('base64url')
      const fits =
        challenge === given.query.get('code_challenge') &&
        form.get('redirect_uri') === given.query.get('redirect_uri')
      return fits ? given.grant : undefined
    }
    const refresh = refreshTokens.get(form.get('refresh_token'))
    if (!refresh) return undefined
    refresh.grant.isEnded ||= refresh.isUsed
    refresh.isUsed = true
    return refresh.grant.isEnded ? undefined : refresh.grant
  }

  async function issue(form: URLSearchParams, authorization = ''): Promise<[number, object]> {
    const grantType = form.get('grant_type')
    service.grantTypes.push(grantType)
    const status = await service.beforeToken(grantType)
    if (status) return [status, {}]
    const [id, given] = atob(authorization.slice('Basic '.length)).split(':')
    if (!given || clients.get(id)?.secret !== given) return [401, { error: 'invalid_client' }]
    const grant = grantOf(form)
    if (!grant) return [400, { error: 'invalid_grant' }]
    const [access_token, refresh_token] = [secret(), secret()]
    service.accessTokens.set(access_token, grant)
    refreshTokens.set(refresh_token, { grant, isUsed: false })
    await service.afterToken(grantType)
    return [
      200,
      {
        access_token,
        refresh_token,
        token_type: 'Bearer',
        expires_in: service.expiresIn,
        scope: grant.scope,
      },
    ]
  }

  const server = createServer(async (request, response) => {
    const send = (status: number, json: object, headers = {}) =>
      void response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(json))
    const [{ url }, body] = [service, await text(request)]
    if (request.url === '/.well-known/oauth-authorization-server') {
      return send(200, {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: `${url}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        token_endpoint_auth_methods_supported: ['client_secret_basic'],
      })
    }
    if (request.url === '/register') {
      const [client_id, client_secret, metadata] = [
        `client-${++service.registrations}`,
        secret(),
        JSON.parse(body),
      ]
      clients.set(client_id, { secret: client_secret, redirects: metadata.redirect_uris })
      return send(201, { ...metadata, client_id, client_secret })
    }
    if (request.url === '/token')
      return send(...(await issue(new URLSearchParams(body), request.headers.authorization)))

    const token = request.headers.authorization?.replace('Bearer ', '')
    const grant = service.accessTokens.get(token)
    if (!grant || grant.isEnded) return send(401, {}, { 'www-authenticate': 'Bearer error="invalid_token"' })
    if (request.url === '/write' && !grant.scope.includes('write'))
      return send(403, {}, { 'www-authenticate': 'Bearer error="insufficient_scope", scope="write"' })
    service.calls.push(grant.account)
    send(200, { account: grant.account, token, context: request.headers['turnkeep-context'] })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  service.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return service
}

export type OAuthService = Awaited<ReturnType<typeof startOAuthService>>
