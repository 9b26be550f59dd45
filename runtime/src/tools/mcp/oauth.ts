/**
 * The requests of an OAuth client, as MCP's authorisation specification has them. They serve plain OAuth 2 as well, and
 * keep no state: the gateway stores what they give.
 */
import { createPrivateKey } from 'node:crypto'
import {
  discoverAuthorizationServerMetadata,
  discoverOAuthServerInfo,
  fetchToken,
  type OAuthClientProvider,
  registerClient,
  startAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js'
import { createPrivateKeyJwtAuth } from '@modelcontextprotocol/sdk/client/auth-extensions.js'
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
} from '@modelcontextprotocol/sdk/shared/auth.js'
import { checkResourceAllowed } from '@modelcontextprotocol/sdk/shared/auth-utils.js'
import { type AuthorisedSource, messageOf, type OAuthSettings } from '@turnkeep/contracts'
import { parseJson, readStart } from '../../models/bodies.ts'
import { challengeParameter, scopesIn } from '../credentials.ts'
import { OAuthFailure } from '../oauth-failure.ts'

const TIMEOUT_MS = 15_000
const MAX_ANSWER_BYTES = 262_144
/** For a token that never expires, some servers give a life that no date can hold. */
const MAX_LIFE_SECONDS = 10 * 366 * 86_400

/** Plain JSON. It is stored with a credential, so that a refresh token only ever goes to the server that issued it. */
export interface AuthorisationServer {
  url: string
  metadata: AuthorizationServerMetadata | undefined
  /** The resource indicator of the MCP server. */
  resource: string | undefined
  /** What the MCP server asks for. */
  scopes: string[]
}

/** What dynamic registration gave. */
export type RegisteredClient = OAuthClientInformationMixed

export interface Tokens {
  accessToken: string
  refreshToken: string | undefined
  expiresInMs: number | undefined
  /** Undefined if they are those that were asked for. */
  scopes: string[] | undefined
}

async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const { host } = new URL(url)
  const { response, text } = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then(async (response) => ({ response, ...(await readStart(response, MAX_ANSWER_BYTES)) }))
    .catch((error) => {
      const reason =
        error.cause?.code ??
        (error.name === 'TimeoutError' ? 'no answer came in time' : messageOf(error.cause ?? error))
      throw new OAuthFailure(`The server ${host} could not be reached (${reason}).`)
    })
  const { status, headers } = response
  if (init?.method === 'POST') {
    // GitHub and Slack report an error with the status 200.
    const { error, error_description: description } = Object(parseJson(text))
    if (typeof error === 'string' && status < 500 && status !== 429)
      throw OAuthFailure.fromServer(host, error, description)
    if (status >= 400) throw new OAuthFailure(`The authorisation server ${host} answered HTTP ${status}.`)
  }
  return new Response(text || null, { status, headers })
}

/** The SDK's own errors may quote an answer that holds a token, so only some are passed on. */
function explain(error: unknown): never {
  if (error instanceof OAuthFailure) throw error
  const known = /^(Incompatible auth server|HTTP \d+ trying to load)[^\n]{0,200}/.exec(messageOf(error))?.[0]
  if (known?.includes('dynamic client registration'))
    throw new OAuthFailure(
      'The authorisation server lets no client register itself. Register Turnkeep there, and set clientId.',
    )
  throw new OAuthFailure(
    known ? `${known}.` : 'The authorisation server sent an answer that is not valid OAuth.',
  )
}

/** What an MCP server says of its authorisation when it is sent no token. */
async function challengeOf(address: string): Promise<string | null> {
  const response = await fetch(address, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined)
  await response?.body?.cancel()
  return response?.headers.get('www-authenticate') ?? null
}

async function discoverOfMcpServer(address: string): Promise<AuthorisationServer> {
  const challenge = await challengeOf(address)
  const named = challengeParameter(challenge, 'resource_metadata')
  const found = await discoverOAuthServerInfo(address, {
    ...(named && URL.canParse(named) && { resourceMetadataUrl: new URL(named) }),
    fetchFn: boundedFetch,
  })
  const { resource, scopes_supported: supported = [] } = found.resourceMetadata ?? {}
  if (resource && !checkResourceAllowed({ requestedResource: address, configuredResource: resource }))
    throw new OAuthFailure(
      'The MCP server asks for tokens that are meant for another address, so none is requested.',
    )
  const asked = scopesIn(challengeParameter(challenge, 'scope'))
  const scopes = asked.length > 0 ? asked : supported
  return { url: found.authorizationServerUrl, metadata: found.authorizationServerMetadata, resource, scopes }
}

async function findServer(
  { section, address }: AuthorisedSource,
  auth: OAuthSettings,
): Promise<AuthorisationServer> {
  const { issuer, tokenUrl } = auth
  if (tokenUrl) {
    const authorization_endpoint = ('authorizeUrl' in auth && auth.authorizeUrl) || tokenUrl
    const metadata = {
      issuer: issuer ?? '',
      authorization_endpoint,
      token_endpoint: tokenUrl,
      response_types_supported: ['code'],
    }
    return { url: tokenUrl, metadata, resource: section === 'mcpServers' ? address : undefined, scopes: [] }
  }
  const ofMcp = section === 'mcpServers' ? await discoverOfMcpServer(address) : undefined
  if (ofMcp && !issuer) return ofMcp
  const url = issuer ?? address
  const metadata = await discoverAuthorizationServerMetadata(url, { fetchFn: boundedFetch })
  if (!metadata)
    throw new OAuthFailure(`${url} publishes no OAuth metadata. Correct issuer, or set tokenUrl.`)
  return { url, metadata, resource: ofMcp?.resource, scopes: ofMcp?.scopes ?? [] }
}

export function discover(source: AuthorisedSource, auth: OAuthSettings): Promise<AuthorisationServer> {
  return findServer(source, auth).catch(explain)
}

export function register(
  { url, metadata }: AuthorisationServer,
  redirectUri: string,
): Promise<RegisteredClient> {
  const methods = metadata?.token_endpoint_auth_methods_supported ?? ['none']
  const clientMetadata = {
    client_name: 'Turnkeep',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method:
      ['client_secret_basic', 'client_secret_post'].find((each) => methods.includes(each)) ?? 'none',
  }
  return registerClient(url, { ...(metadata && { metadata }), clientMetadata, fetchFn: boundedFetch }).catch(
    explain,
  )
}

/** A server, and Turnkeep as its client: the registered one, or else the config's. */
export interface Party {
  server: AuthorisationServer
  auth: OAuthSettings
  registered: RegisteredClient | undefined
}

function clientOf({
  auth: { clientId = '', clientSecret, clientAuth },
  registered,
}: Party): RegisteredClient {
  const method = clientAuth && { token_endpoint_auth_method: `client_secret_${clientAuth}` }
  return (
    registered ?? { client_id: clientId, ...(clientSecret && { client_secret: clientSecret }), ...method }
  )
}

/** The address of the server's consent page, and the PKCE verifier that the code must come back with. */
export async function beginAuthorisation(
  party: Party,
  request: { redirectUri: string; state: string; scopes: readonly string[] },
): Promise<{ url: string; verifier: string }> {
  const { url, metadata, resource } = party.server
  const { authorizationUrl, codeVerifier } = await startAuthorization(url, {
    ...(metadata && { metadata }),
    ...(resource && { resource }),
    clientInformation: clientOf(party),
    redirectUrl: request.redirectUri,
    state: request.state,
    scope: request.scopes.join(' '),
  }).catch(explain)
  if (!/^https?:$/.test(authorizationUrl.protocol))
    throw new OAuthFailure('The authorisation server names no web page to sign in on.')
  for (const [name, value] of Object.entries(party.auth.parameters))
    authorizationUrl.searchParams.set(name, value)
  return { url: authorizationUrl.href, verifier: codeVerifier }
}

function signerOf({
  clientId = '',
  privateKey,
}: OAuthSettings): OAuthClientProvider['addClientAuthentication'] {
  if (!privateKey) return undefined
  let type: string | undefined
  try {
    type = createPrivateKey(privateKey).asymmetricKeyType
  } catch {
    throw new OAuthFailure('The config’s privateKey is no private key in PEM.')
  }
  return createPrivateKeyJwtAuth({
    issuer: clientId,
    subject: clientId,
    privateKey,
    alg: type === 'ec' ? 'ES256' : 'RS256',
  })
}

/** `grant` has `grant_type` and the parameters of that type. */
export async function requestTokens(party: Party, grant: Record<string, string>): Promise<Tokens> {
  const { url, metadata, resource } = party.server
  // Of a provider, `fetchToken` uses only these.
  const provider = {
    clientMetadata: {},
    clientInformation: () => clientOf(party),
    prepareTokenRequest: () => new URLSearchParams(grant),
    addClientAuthentication: signerOf(party.auth),
  } as OAuthClientProvider
  const options = { ...(metadata && { metadata }), ...(resource && { resource }), fetchFn: boundedFetch }
  const tokens = await fetchToken(provider, url, options).catch(explain)
  const life = tokens.expires_in ?? 0
  return {
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    expiresInMs: life > 0 && life < MAX_LIFE_SECONDS ? life * 1000 : undefined,
    scopes: tokens.scope ? scopesIn(tokens.scope.replaceAll(',', ' ')) : undefined,
  }
}
