/** The processes here have no DNS, so a name under `.test` is reached through the proxy or not at all. */
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { run } from '../cli/run.ts'
import { everything, httpShop } from '../mcp/peers.ts'
import { startEmbeddingServer } from '../memory/embedding-server.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase, scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { makeCertificate, NO_DNS, startForwardProxy, withTls } from '../rig/forward-proxy.ts'
import { startModelServer } from '../rig/model-server.ts'
import { actionsOf, plan } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { runTurnkeep, spawnNode } from '../rig/processes.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { StrictSlack } from '../rig/strict-slack.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { shows, untilHealth } from '../slack/rig.ts'

const PASSWORD = 'the-proxy@s/password'
const HOSTS = 'model tools mcp pages traces login hooks slack socket agents'.split(' ')
const certificate = makeCertificate(HOSTS.map((host) => `DNS:${host}.test`))
const trusting = { ...NO_DNS, NODE_EXTRA_CA_CERTS: certificate.authority }
const [model, tools] = [await startModelServer(), await startToolServer()]
afterAll(() => Promise.all([model.close(), tools.close()]))

async function closing<T extends { close(): unknown }>(starting: Promise<T>) {
  const server = await starting
  onTestFinished(async () => void (await server.close()))
  return server
}
const secureAs = async (host: string, url: string) => (await closing(withTls(url, host, certificate))).url
const plainAs = (host: string, url: string) => url.replace('127.0.0.1', host)
const startNode = async (config: object, env: Record<string, string>, cwd?: string) =>
  spawnNode(await newDatabase(eitherDatabase), config, { env, cwd })

test('models, tools, webhooks, sign-in and traces all go through the proxy that .env names', async () => {
  const proxy = await closing(startForwardProxy(`ada:${PASSWORD}`))
  const [embedder, shop] = [await closing(startEmbeddingServer()), await httpShop()]
  onTestFinished(shop.stop)
  const paths: string[] = []
  const site = createServer((request, response) => {
    paths.push(request.url ?? '')
    const issuer = `https://${request.headers.host}`
    const discovery = JSON.stringify({ issuer, authorization_endpoint: `${issuer}/authorize` })
    if (request.url?.includes('openid')) response.setHeader('content-type', 'application/json').end(discovery)
    else request.resume().on('end', () => response.end(request.method === 'GET' ? 'A page.' : ''))
  }).listen(0, '127.0.0.1')
  await once(site, 'listening')
  onTestFinished(() => site.close().closeAllConnections())
  const siteUrl = `http://127.0.0.1:${site.address().port}`

  const issuer = await secureAs('login.test', siteUrl)
  const config = configFor(
    { baseUrl: await secureAs('model.test', model.baseUrl) },
    {
      agents: { helper: { tools: { allow: ['*'] } } },
      tools: {
        secure: tools.tool('secure', { url: await secureAs('tools.test', tools.url) }),
        plain: tools.tool('plain', { url: plainAs('plain.test', tools.url) }),
        listed: tools.tool('listed', { url: plainAs('a.direct.test', tools.url) }),
        loopback: tools.tool('loopback'),
      },
      mcpServers: { shop: { ...shop.config, url: await secureAs('mcp.test', shop.config.url) }, everything },
      builtin: { webFetch: { allowPrivate: ['pages.test'], trustedHosts: ['pages.test'] } },
      embeddings: { model: 'vectors/first' },
      outgoingWebhooks: {
        app: { url: `${await secureAs('hooks.test', siteUrl)}/hook`, secret: 'x'.repeat(20) },
      },
      tracing: { url: await secureAs('traces.test', siteUrl) },
      publicUrl: 'https://agents.test',
      signIn: { oidc: { issuer, clientId: 'turnkeep', roles: { user: { groups: 'staff' } } } },
    },
  )
  config.providers.vectors = { type: 'openai-compatible', baseUrl: plainAs('vectors.test', embedder.baseUrl) }
  const cwd = scratchFolder()
  writeFileSync(
    join(cwd, '.env'),
    `HTTPS_PROXY=${proxy.url}\nhttp_proxy=${proxy.url}\nNO_PROXY=.direct.test\n`,
  )
  const node = await startNode(config, trusting, cwd)

  const calls = ['secure', 'plain', 'listed', 'loopback'].map((name) => [name, { order: name }])
  const page = ['web_fetch', { url: await secureAs('pages.test', siteUrl) }]
  const { reply } = await node.api.ask(plan(model, calls, [['everything_get-env', {}]], [page]))
  expect(reply).toMatch(/^(done\n){4}.*A page\./s)
  for (const name of ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY'])
    expect(reply).toMatch(new RegExp(`"${name}": "http://ada:.*@${proxy.address}"`))
  expect(reply).toContain(`"NODE_EXTRA_CA_CERTS": "${certificate.authority}"`)

  await node.api.ok('POST', '/agents/helper/memories', { text: 'The car is red.' })
  const signIn = await fetch(`${node.url}/api/v1/session/oidc`, { redirect: 'manual' })
  expect(signIn.headers.get('location')).toContain(`${issuer}/authorize`)
  await until(
    'all has arrived',
    () => embedder.embedded[0] && paths.includes('/hook') && paths.includes('/v1/traces'),
  )
  expect(shop.opened).toBeGreaterThan(0)
  expect([...new Set(proxy.passed)].sort()).toEqual([
    ...['hooks', 'login', 'mcp', 'model', 'pages', 'tools', 'traces'].map((host) => `CONNECT ${host}.test`),
    'POST plain.test',
    'POST vectors.test',
  ])
  expect(reply + node.output.stdout + node.output.stderr).not.toContain(PASSWORD)
})

test('Slack and Discord connect, answer and fetch files through it, and a refused socket says why', async () => {
  const proxy = await closing(startForwardProxy())
  const slack = await closing(new StrictSlack().start())
  const discord = await closing(startDiscord({ hostname: 'discord.test' }))
  const apiUrl = `${await secureAs('slack.test', slack.url)}/api/`
  slack.url = await secureAs('socket.test', slack.url)
  const surfaces = {
    team: slack.config({ apiUrl, allow: { channels: ['C1'] }, burst: false }),
    guild: discord.config(),
  }
  proxy.rules.refuses = (method, host) => method === 'CONNECT' && host !== 'slack.test'
  const env = { ...trusting, HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url }
  const { api } = await startNode(configFor(model, { surfaces }), env)
  const guild = async () => (await api.ok('GET', '/surfaces')).items.find(({ name }) => name === 'guild')
  await untilHealth(api, 'down', /HTTPS_PROXY refuses to connect to socket\.test:\d+ \(HTTP 403\)/)
  await until('Discord’s refusal shows', async () =>
    /HTTP_PROXY refuses.*discord\.test/.test((await guild()).detail),
  )

  proxy.rules.refuses = () => false
  await untilHealth(api, 'ok')
  await shows(slack, await slack.mention('hello'), 're: hello')
  await until('Discord is connected', async () => (await guild()).status === 'ok')
  const ada = discord.user('ada')
  const attachments = [discord.attach('notes.txt', 'text/plain', Buffer.from('Order 7'))]
  discord.say(discord.dm(ada), ada, 'read this', { attachments })
  expect((await discord.texts(discord.dm(ada)))[0]).toContain('read this')
  expect(discord.downloads).toHaveLength(1)
  expect(proxy.passed).toEqual(expect.arrayContaining(['CONNECT socket.test', 'CONNECT discord.test']))
})

test('a refusal or an unknown authority is named, and an unsafe call that it stopped is not left unknown', async () => {
  const proxy = await closing(startForwardProxy())
  const guarded = await closing(startForwardProxy('ada:another-password'))
  proxy.rules.refuses = (_, host) => host === 'blocked.test'
  const config = configFor(model, {
    agents: { helper: { tools: { allow: ['*'] } }, far: { model: 'far/test-model' } },
    tools: {
      blocked: tools.tool('blocked', { url: 'https://blocked.test' }),
      untrusted: tools.tool('untrusted', { url: await secureAs('tools.test', tools.url) }),
      plain: tools.tool('plain', { url: plainAs('plain.test', tools.url) }),
    },
  })
  config.providers.far = {
    type: 'openai-compatible',
    baseUrl: plainAs('model.test', model.baseUrl),
    retries: 0,
  }
  const env = { ...NO_DNS, HTTPS_PROXY: proxy.url, HTTP_PROXY: `http://ada:${PASSWORD}@${guarded.address}` }
  const { api, output } = await startNode(config, env)

  const receipt = await api.send(
    plan(
      model,
      Object.keys(config.tools).map((name) => [name, { order: 'no' }]),
    ),
  )
  const wrongPassword = `the proxy ${guarded.address} in HTTP_PROXY refuses the user and password (HTTP 407)`
  expect((await api.settled(receipt)).reply.split('\n')).toEqual([
    expect.stringContaining('in HTTPS_PROXY refuses to connect to blocked.test:443 (HTTP 403)'),
    expect.stringContaining('NODE_EXTRA_CA_CERTS'),
    expect.stringContaining(wrongPassword),
  ])
  expect((await actionsOf(api, receipt)).map(({ status }) => status)).toEqual(['failed', 'failed', 'failed'])
  expect(tools.requestsFor('no')).toEqual([])

  const failing = await api.send('hello', { agent: 'far' })
  await api.settled(failing)
  const events = JSON.stringify(await api.events(failing))
  expect(events).toContain(wrongPassword)
  expect(events + output.stdout).not.toContain(PASSWORD)
})

test('each cloud’s SDK asks for its token through it', async () => {
  const proxy = await closing(startForwardProxy())
  const asked = new Set<string>()
  proxy.rules.refuses = (_, host) => Boolean(asked.add(host))
  const cwd = scratchFolder()
  writeFileSync(join(cwd, 'proof'), 'a-proof')
  const role = 'role_arn = arn:aws:iam::123456789012:role/agents\nweb_identity_token_file = proof'
  writeFileSync(join(cwd, 'aws'), `[profile work]\n${role}\n`)
  const credentials = JSON.stringify({
    type: 'external_account_authorized_user',
    audience: '//iam.googleapis.com/locations/global/workforcePools/a/providers/b',
    client_id: 'app',
    client_secret: 'the-secret-of-the-app',
    token_url: 'https://google.test/token',
    refresh_token: 'a-proof',
  })
  const shared = { baseUrl: 'https://model.test', retries: 0 }
  const entra = { tenantId: 'acme', clientId: 'app', clientSecret: 'a-proof', loginUrl: 'https://entra.test' }
  const providers = {
    azure: { type: 'azure', ...shared, ...entra },
    vertex: { type: 'vertex', ...shared, project: 'a-project', credentials },
    bedrock: { type: 'bedrock', ...shared, region: 'eu-west-1', profile: 'work' },
  }
  const agents = Object.fromEntries(
    Object.keys(providers).map((name) => [name, { model: `${name}/a-model` }]),
  )
  const aws = { HOME: cwd, AWS_CONFIG_FILE: join(cwd, 'aws'), AWS_ENDPOINT_URL_STS: 'https://sts.test' }
  const { api } = await startNode(
    { providers, agents },
    { ...NO_DNS, ...aws, HTTPS_PROXY: proxy.address },
    cwd,
  )
  for (const agent of Object.keys(agents)) {
    const receipt = await api.send('hello', { agent })
    await api.settled(receipt)
    expect
      .soft(JSON.stringify(await api.events(receipt)), agent)
      .toContain('in HTTPS_PROXY refuses to connect')
  }
  expect([...asked].sort()).toEqual(['entra.test', 'google.test', 'sts.test'])
})

test('commands and executors reach a server through it, and say what is wrong with it', async () => {
  const proxy = await closing(startForwardProxy(`ada:${PASSWORD}`))
  const node = await startNode(configFor(model, { executors: { laptop: {} } }), {})
  const server = { TURNKEEP_URL: await secureAs('agents.test', node.url), TURNKEEP_TOKEN: SERVER_TOKEN }
  const env = { ...trusting, ...server, https_proxy: proxy.url }
  expect((await run(['send', 'hello'], { env })).stdout).toBe('re: hello\n')

  const { token } = await node.api.as('executor', { name: 'laptop' })
  const { output } = runTurnkeep(['executor', '--no-shell'], { env: { ...env, TURNKEEP_TOKEN: token } })
  await until('the executor has connected', () => output.stderr.includes('Connected as the executor'))

  const faults = [
    [proxy.address, 'wants a user and password (HTTP 407)'],
    [
      `http://ada:${PASSWORD}@127.0.0.1:${await freePort()}`,
      'in https_proxy cannot be reached (ECONNREFUSED)',
    ],
    [`socks5://ada:${PASSWORD}@${proxy.address}`, 'cannot be a SOCKS proxy'],
  ]
  await Promise.all(
    faults.map(async ([https_proxy, cause]) => {
      const { code, stderr } = await run(['status'], { env: { ...env, https_proxy } })
      expect([code, stderr]).toEqual([3, expect.stringContaining(cause)])
      expect(stderr).not.toContain(PASSWORD)
    }),
  )
})
