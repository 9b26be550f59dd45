import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase, scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { needSandbox } from './sources.ts'

const model = await startModelServer()
afterAll(model.close)

async function start(database, root: string, allow = ['file_*', 'shell']) {
  const config = configFor(model, { agents: { helper: { tools: { allow } } }, builtin: { files: { root } } })
  const node = await startInProcess(database, config)
  onTestFinished(node.stop)
  return node
}

const write = ['file_write', { path: 'a', content: 'hello' }]

test('an agent has no built-in tool unless it is granted', async () => {
  const root = join(scratchFolder(), 'files')
  const { api } = await start(await newDatabase(eitherDatabase), root, [])
  const message = plan(model, [write, ['shell', { command: 'true' }], ['web_fetch', { url: 'data:,' }]])
  const receipt = await api.send(message)
  await api.settled(receipt)
  expect(model.callsWith(message)[0].body.tools).toBeUndefined()
  expect(await statusesOf(api, receipt)).toEqual(['denied', 'denied', 'denied'])
  expect(existsSync(root)).toBe(false)
})

test('web_fetch follows a redirect only to where the policy lets it', async () => {
  const asked: string[] = []
  const site = createServer(({ url = '' }, response) => {
    asked.push(url)
    const [, location] = url.split('?to=')
    response
      .writeHead(location ? 302 : 200, { 'content-type': 'text/plain', ...(location && { location }) })
      .end('Here.')
  }).listen(0, '127.0.0.1')
  await once(site, 'listening')
  onTestFinished(() => site.close().closeAllConnections())
  const origin = `http://127.0.0.1:${site.address().port}`
  const under = (folder: string) => [
    { tool: 'web_fetch', when: { input: { url: { glob: `${origin}/${folder}/*` } } } },
  ]
  const { api, stop } = await startInProcess(
    await newDatabase(eitherDatabase),
    configFor(model, {
      agents: { helper: { tools: { allow: ['web_fetch'], ask: under('ask'), deny: under('deny') } } },
      builtin: { webFetch: { allowPrivate: ['127.0.0.1/32'] } },
    }),
  )
  onTestFinished(stop)
  const fetches = (...paths: string[]) =>
    plan(
      model,
      paths.map((path) => ['web_fetch', { url: origin + path }]),
    )

  const unasked = await api.send(fetches('/?to=/open/a', '/?to=/ask/a', '/?to=/deny/a'))
  expect((await ended(api, unasked)).reply).toContain(`redirects to ${origin}/deny/a, which the policy`)
  const approved = await api.send(fetches('/ask/?to=/ask/b'))
  await decide(api, await approvalOf(api, approved), 'approve')
  await ended(api, approved)
  expect(asked.filter((path) => !path.includes('?'))).toEqual(['/open/a', '/ask/b'])
})

test.skipIf(!hasPostgres)(
  'runtimes work on a shared volume, and say so when one has its own',
  async (context) => {
    needSandbox(context)
    const [database, root] = [await newDatabase('postgres'), scratchFolder()]
    const { api } = await start(database, root)
    await start(database, root)
    const run = async (...calls) => (await api.settled(await api.send(plan(model, calls)))).reply
    expect(await run(write, ['shell', { command: 'rev a > b' }], ['file_read', { path: 'b' }])).toMatch(
      /\nolleh$/,
    )

    const apart = await start(database, scratchFolder())
    await until('operators are told', async () =>
      JSON.stringify(await api.ok('GET', '/alerts')).includes('shared volume'),
    )
    expect(apart.logs.join()).toContain('Several runtimes need a shared volume')
  },
)
