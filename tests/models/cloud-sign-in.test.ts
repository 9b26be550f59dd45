/**
 * How the clouds are signed in to. Every token comes from an endpoint on loopback that the config or a profile names,
 * so no SDK searches the machine for an identity.
 */
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime'
import { Config, ProviderConfig } from '@turnkeep/contracts'
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { post } from '../../runtime/src/models/providers/bedrock/client.ts'
import { usesIdentity } from '../../runtime/src/models/providers/cloud/credentials.ts'
import { findSecrets } from '../../runtime/src/tools/secrets.ts'
import { TEMPORARY_AWS_KEY } from '../rig/strict-bedrock.ts'
import { cloudTypes, settingsOf } from '../rig/strict-providers.ts'
import { CLOUD_KEY, ISSUED_TOKEN } from '../rig/strict-rules.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'
import { ask, hear, providerFor, requestFor, user } from './asking.ts'

const PROOF = 'the-proof-of-who-asks'
const folder = mkdtempSync(join(tmpdir(), 'turnkeep-clouds-'))
function fileWith(name: string, content: string) {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

/** The requests for tokens, and the paths of all that passed the global dispatcher. */
const seen = { tokenRequests: [] as URLSearchParams[], dispatched: [] as string[] }

function stsAnswer(isKnown: boolean) {
  if (!isKnown) return '<ErrorResponse><Error><Code>InvalidIdentityToken</Code></Error></ErrorResponse>'
  const { accessKeyId, secretAccessKey, sessionToken } = TEMPORARY_AWS_KEY
  return `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
    <AccessKeyId>${accessKeyId}</AccessKeyId><SecretAccessKey>${secretAccessKey}</SecretAccessKey>
    <SessionToken>${sessionToken}</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
    </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`
}

/** Entra ID, Google's token exchange and AWS STS. */
const issuer = createServer(async (request, response) => {
  const send = (status: number, json: object) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json))
  if (request.url.includes('openid-configuration')) {
    const tenant = `https://${request.headers.host}/acme`
    const [token_endpoint, authorization_endpoint, jwks_uri] = ['token', 'authorize', 'keys'].map(
      (name) => `${tenant}/${name}`,
    )
    return send(200, { issuer: `${tenant}/v2.0`, token_endpoint, authorization_endpoint, jwks_uri })
  }
  const form = new URLSearchParams(await text(request))
  seen.tokenRequests.push(form)
  const isKnown = [...form.values()].includes(PROOF)
  if (form.has('RoleArn')) return response.writeHead(isKnown ? 200 : 400).end(stsAnswer(isKnown))
  if (!isKnown) return send(400, { error: 'invalid_client', error_description: 'The proof is wrong.' })
  return send(200, { access_token: ISSUED_TOKEN, token_type: 'Bearer', expires_in: 3600 })
})

let server: StrictServer
let issuerHost: string
const original = getGlobalDispatcher()

beforeAll(async () => {
  server = await startStrictServer()
  await once(issuer.listen(0, '127.0.0.1'), 'listening')
  issuerHost = `127.0.0.1:${issuer.address().port}`
  // It stands where a proxy would. Entra's SDK demands https, which the issuer does not speak.
  const onlyLoopback = (dispatch) => (options, handler) => {
    const { hostname, host } = new URL(options.origin)
    if (hostname !== '127.0.0.1') throw new Error(`A request was meant for ${hostname}`)
    seen.dispatched.push(`${host}${options.path}`)
    return dispatch({ ...options, origin: `http://${host}` }, handler)
  }
  setGlobalDispatcher(new Agent().compose(onlyLoopback))
})
afterAll(async () => {
  setGlobalDispatcher(original)
  issuer.closeAllConnections()
  issuer.close()
  await server.close()
  rmSync(folder, { recursive: true })
})
beforeEach(() => {
  vi.unstubAllEnvs()
  Object.assign(seen, { tokenRequests: [], dispatched: [] })
})

const NO_CREDENTIALS = { apiKey: undefined, accessKeyId: undefined, secretAccessKey: undefined, headers: {} }

/** Of the kinds of Google's credentials, this one both names its endpoint and uses the transport that it is given. */
const federation = (refresh_token: string, host = issuerHost) =>
  JSON.stringify({
    type: 'external_account_authorized_user',
    audience: '//iam.googleapis.com/locations/global/workforcePools/a/providers/b',
    client_id: 'app',
    client_secret: 'the-secret-of-the-app',
    token_url: `http://${host}/token`,
    refresh_token,
  })

let profiles = 0
/** For each cloud, the settings that exchange `proof` for a token at `host`. */
const exchanging = {
  azure: (clientSecret, host) => ({
    tenantId: 'acme',
    clientId: 'app',
    clientSecret,
    loginUrl: `https://${host}`,
  }),
  vertex: (proof, host) => ({ credentials: federation(proof, host) }),
  'vertex-claude': (proof, host) => ({ credentials: federation(proof, host) }),
  bedrock(proof, host) {
    const role = `role_arn = arn:aws:iam::123456789012:role/agents\nweb_identity_token_file = ${fileWith(proof, proof)}`
    // The SDK keeps each file that it has read, by its path.
    vi.stubEnv('AWS_CONFIG_FILE', fileWith(`config-${profiles++}`, `[profile work]\n${role}\n`))
    vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', fileWith('credentials', ''))
    vi.stubEnv('AWS_ENDPOINT_URL_STS', `http://${host}`)
    return { profile: 'work' }
  },
}

const settingsWith = (credentials: object) => ({ baseUrl: server.baseUrl, ...NO_CREDENTIALS, ...credentials })
const failureOf = (type, settings) => ask(type, settings, [user('Hi')]).catch((error) => error)

describe.each(cloudTypes)('%s', (type) => {
  test('asks for one token for several calls, and sends the calls through the global dispatcher', async () => {
    const provider = await providerFor(type, settingsWith(exchanging[type](PROOF, issuerHost)))
    for (const said of ['one', 'two']) {
      const { message } = await hear(
        provider.stream(requestFor(type, [user(said)]), new AbortController().signal),
      )
      expect(message.text).toBe(`re: ${said}`)
    }
    expect(seen.tokenRequests).toHaveLength(1)
    const dispatchedTo = (host: string) => seen.dispatched.filter((each) => each.startsWith(`${host}/`))
    expect(dispatchedTo(new URL(server.baseUrl).host)).toHaveLength(2)
    expect(dispatchedTo(issuerHost)).not.toEqual([])
    if (type === 'azure')
      expect(seen.tokenRequests[0].get('scope')).toContain('https://cognitiveservices.azure.com/.default')
  })

  test.each([
    ['refuses', 'model_unauthorized', () => exchanging[type]('a-wrong-proof', issuerHost)],
    ['is not there', 'model_unavailable', () => exchanging[type](PROOF, '127.0.0.1:2')],
  ])(
    'makes no call when the sign-in service %s',
    async (_, code, credentials) => {
      const before = server.calls.length
      const error = await failureOf(type, settingsWith(credentials()))
      expect(error).toMatchObject({ code, diagnosis: expect.stringMatching(/sign(ing |-)in/i) })
      expect(error.quote([], [])).toContain('The provider said')
      expect(error.quote([], [])).not.toMatch(/a-wrong-proof|the-proof-of/)
      expect(server.calls).toHaveLength(before)
    },
    30_000,
  )

  test('takes no credentials and no address from the environment', async () => {
    const keys = `AZURE_OPENAI_API_KEY AZURE_TENANT_ID AZURE_CLIENT_ID AZURE_CLIENT_SECRET OPENAI_API_KEY GOOGLE_API_KEY
      GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION CLOUD_ML_REGION ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN
      ANTHROPIC_VERTEX_PROJECT_ID AWS_BEARER_TOKEN_BEDROCK AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_REGION`
    const addresses = `AZURE_OPENAI_ENDPOINT AZURE_AUTHORITY_HOST OPENAI_BASE_URL GOOGLE_VERTEX_BASE_URL
      ANTHROPIC_VERTEX_BASE_URL AWS_ENDPOINT_URL_BEDROCK_RUNTIME`
    for (const name of keys.split(/\s+/)) vi.stubEnv(name, 'ambient')
    for (const name of addresses.split(/\s+/)) vi.stubEnv(name, `https://${issuerHost}/ambient`)
    for (const vendor of ['OPENAI', 'ANTHROPIC'])
      vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, 'x-proxy-key: ambient')
    vi.stubEnv('AZURE_TOKEN_CREDENTIALS', 'EnvironmentCredential')
    vi.stubEnv('GOOGLE_APPLICATION_CREDENTIALS', fileWith('ambient.json', federation(PROOF)))

    expect((await failureOf(type, settingsWith({}))).code).toBe('model_unauthorized')
    const names = Object.keys(server.lastRequest().headers)
    expect(names.filter((name) => /authorization|key|token/.test(name))).toEqual([])
    expect(seen.tokenRequests).toEqual([])

    await ask(type, settingsWith({ ...exchanging[type](PROOF, issuerHost), headers: { 'x-own': 'kept' } }), [
      user('Hi'),
    ])
    expect(server.lastRequest().headers['x-own']).toBe('kept')
    expect(JSON.stringify([server.lastRequest().headers, seen.dispatched])).not.toContain('ambient')
  })

  test('follows no redirect', async () => {
    server.script('Move', (call) => call.refuse(307, 'moved', { location: `http://${issuerHost}/elsewhere` }))
    await expect(ask(type, { baseUrl: server.baseUrl }, [user('Move')])).rejects.toMatchObject({
      code: 'model_rejected',
    })
    expect(seen.dispatched).toHaveLength(1)
  })
})

test('Bedrock takes an API key in place of a signature', async () => {
  expect((await ask('bedrock', settingsWith({ apiKey: CLOUD_KEY }), [user('Hi')])).message.text).toBe(
    're: Hi',
  )
})

test('a session’s token that Bedrock quotes in an error is masked', async () => {
  const config = ProviderConfig.parse(
    settingsOf('bedrock', settingsWith({ ...TEMPORARY_AWS_KEY, secretAccessKey: 'wrong' })),
  )
  const command = new ConverseStreamCommand({ modelId: 'any', messages: [] })
  const response = await post(config, command, new AbortController().signal)
  expect([response.status, await response.text()]).toEqual([
    403,
    expect.stringContaining('x-amz-security-token:[redacted]'),
  ])
})

test.each([
  ['azure', 'https://acme.openai.azure.com/', true],
  ['azure', 'https://acme.services.ai.azure.com/api/projects/a', true],
  ['azure', 'http://acme.openai.azure.com/', false],
  ['azure', 'https://acme.westus.cloudapp.azure.com', false],
  ['azure', 'https://acme.openai.azure.com.example', false],
  ['vertex', undefined, true],
  ['vertex', 'https://us-east5-aiplatform.googleapis.com', true],
  ['vertex', 'https://aiplatform.storage.googleapis.com', false],
  ['bedrock', 'https://vpce-1.bedrock-runtime.eu-west-1.vpce.amazonaws.com', true],
  ['bedrock', 'https://bedrock-runtime-fips.us-gov-west-1.amazonaws.com', true],
  ['bedrock', 'https://a.execute-api.eu-west-1.amazonaws.com', false],
])('by default, %s at %s gets the machine’s identity: %s', (type, baseUrl, expected) => {
  expect(usesIdentity({ type, baseUrl })).toBe(expected)
  expect(usesIdentity({ type, baseUrl, useIdentity: !expected })).toBe(!expected)
})

test('every credential in the config is among its secrets, and no region, project or model is', () => {
  const key = { type: 'service_account', project_id: 'acme-agents', private_key: 'the-private-key' }
  const models = { 'team-chat': { baseModel: 'gpt-6-sol' } }
  const providers = {
    a: {
      type: 'azure',
      baseUrl: server.baseUrl,
      models,
      ...exchanging.azure('the-client-secret', issuerHost),
    },
    v: { type: 'vertex', project: 'acme-agents', credentials: JSON.stringify(key) },
    b: { type: 'bedrock', region: 'eu-west-1', ...TEMPORARY_AWS_KEY },
  }
  const secrets = findSecrets(Config.parse({ providers, agents: { x: { model: 'a/team-chat' } } }), {}, [])
  expect(secrets.sort()).toEqual(
    ['the-client-secret', 'the-private-key', ...Object.values(TEMPORARY_AWS_KEY)].sort(),
  )
})
