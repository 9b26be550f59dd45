/** The key that encrypts credentials, as an operator meets it: through the commands. */
import { createHmac, randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase, scratchFolder } from '../rig/databases.ts'
import { spawnNode } from '../rig/processes.ts'
import { postTo } from '../rig/webhooks.ts'
import { startScene } from './scene.ts'

const [FIRST, SECOND] = ['first', 'second'].map((word) => word.repeat(8))
const SIGNING_SECRET = 'the-secret-that-signs-deliveries'

async function open(context, kind) {
  const { database, model, service, tools } = await startScene(context, kind)
  service.accessTokens.set('pasted-by-team', { account: 'team', scope: '' })
  const config = configFor(model, {
    tools: { wiki: tools.wiki },
    agents: { helper: { tools: { allow: ['wiki'] } } },
  })
  const start = (env = {}, where = database, given = config) =>
    spawnNode(where, given, { env, onFinished: context.onTestFinished })
  return { start, database, config, plain: configFor(model) }
}

const makeWebhook = (api) =>
  api.ok('POST', '/webhooks', { name: 'push', verify: 'github', secret: SIGNING_SECRET })

/** What the stored credentials are good for: the tool's account or wait, and the webhook's status. */
async function tryBoth(api, { url }) {
  const body = JSON.stringify({ id: randomUUID() })
  const signature = `sha256=${createHmac('sha256', SIGNING_SECRET).update(body).digest('hex')}`
  const { status } = await postTo(api.url + url, body, {
    'x-hub-signature-256': signature,
    'x-github-delivery': randomUUID(),
  })
  const turn = await api.ask('wiki')
  return [turn.waitingFor ?? JSON.parse(turn.reply).account, status]
}

test.skipIf(!hasPostgres)('a key is added, checked at each start, rotated, and lost', async (context) => {
  const { expect } = context
  const { start, database, config, plain } = await open(context, 'postgres')
  const serve = (env) => run(['serve', '--port', '0', '--database-url', database.url], { env })
  await expect(start()).rejects.toThrow(/tools\.wiki\.auth: .*Set TURNKEEP_SECRET_KEY/)
  const keyless = await start({}, database, plain)
  const webhook = await makeWebhook(keyless.api)
  await keyless.end('SIGTERM')

  const first = await start({ TURNKEEP_SECRET_KEY: FIRST })
  await first.api.ok('PUT', '/connections/wiki', { secret: 'pasted-by-team' })
  await first.end('SIGTERM')
  expect(await serve({ TURNKEEP_SECRET_KEY: SECOND })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not the key of 2 stored'),
  })

  await (await start({ TURNKEEP_SECRET_KEY: SECOND, TURNKEEP_OTHER_SECRET_KEYS: FIRST })).end('SIGTERM')
  const second = await start({ TURNKEEP_SECRET_KEY: SECOND })
  expect(await tryBoth(second.api, webhook)).toEqual(['team', 202])
  await second.end('SIGTERM')

  const afresh = await spawnNode(database, config, {
    env: { TURNKEEP_SECRET_KEY: FIRST },
    args: ['--drop-unreadable-secrets'],
    onFinished: context.onTestFinished,
  })
  expect((await afresh.api.ok('GET', '/alerts')).items).toMatchObject([{ target: 'webhook push' }])
  expect(await tryBoth(afresh.api, webhook)).toEqual(['connection', 401])
})

test('the embedded database makes a key, which its backup lacks, and without which only credentials are lost', async (context) => {
  const { expect } = context
  const { start, database } = await open(context, 'embedded')
  const node = await start()
  const webhook = await makeWebhook(node.api)
  await node.api.ok('PUT', '/connections/wiki', { secret: 'pasted-by-team' })
  const earlier = await node.api.ask('wiki')
  const [file, key] = [
    join(scratchFolder(), 'backup'),
    readFileSync(join(database.dataDir, 'secret-key'), 'utf8').trim(),
  ]
  await run(['backup', file, '--url', node.url], { env: { TURNKEEP_TOKEN: SERVER_TOKEN } })
  await node.end('SIGTERM')
  expect(gunzipSync(readFileSync(file)).toString()).not.toMatch(
    new RegExp(`pasted-by|${SIGNING_SECRET}|${key}`),
  )

  async function restored(env) {
    const where = hasPostgres ? await newDatabase('postgres') : { dataDir: scratchFolder() }
    const place = 'url' in where ? ['--database-url', where.url] : ['--data-dir', where.dataDir]
    const { stderr } = await run(['restore', file, '--resume', ...place], { env })
    const { api } = await start(env, where)
    expect((await api.turn({ turnId: earlier.id })).reply).toBe(earlier.reply)
    return [stderr.replace(/^(Checking|Restoring):.*\n/gm, ''), await tryBoth(api, webhook)]
  }
  expect(await restored({ TURNKEEP_SECRET_KEY: key })).toEqual(['', ['team', 202]])
  expect(await restored({ TURNKEEP_SECRET_KEY: SECOND })).toEqual([
    expect.stringContaining('2 credentials for which there is no key'),
    ['connection', 401],
  ])
})

test('init adds a key to .env once', async ({ expect }) => {
  const cwd = scratchFolder()
  for (const _ of [1, 2]) await run(['init', '--force'], { cwd })
  expect(readFileSync(join(cwd, '.env'), 'utf8').match(/^TURNKEEP_SECRET_KEY=.{32,}$/gm)).toHaveLength(1)
})
