import { type TestContext, test } from 'vitest'
import { type ConfigParts, configFor } from '../rig/config.ts'
import { newDatabase } from '../rig/databases.ts'
import { spawnNode } from '../rig/processes.ts'
import { until } from '../rig/until.ts'
import { postTo } from '../rig/webhooks.ts'
import { configAlert, edit, type Node } from './edits.ts'

const secret = 'a-secret-of-the-webhook'
const config = (parts: ConfigParts = {}) => configFor({ baseUrl: 'http://127.0.0.1:1/v1' }, parts)
const hook = { verify: 'bearer', secret }
const older = config({ webhooks: { kept: hook, dropped: hook } })
const newer = config({
  schedules: { nightly: { cron: '0 3 * * *', timezone: 'UTC', prompt: 'Tidy up.' } },
  webhooks: { kept: hook, added: hook },
})

async function nodesOf({ onTestFinished }: TestContext) {
  const database = await newDatabase('postgres')
  return (content: object, role = 'gateway') =>
    spawnNode(database, content, { role, onFinished: onTestFinished })
}

const activeOn = async ({ api }: Node) =>
  (await api.ok('GET', '/schedules')).items.flatMap(({ name, status }) => (status === 'active' ? name : []))
const statusOf = async ({ url }: Node, name: string) =>
  (await postTo(`${url}/webhooks/${name}`, {}, { authorization: `Bearer ${secret}` })).status

test.concurrent('nodes whose configs differ raise an alert, which closes when they agree', async (context) => {
  const { expect } = context
  const spawn = await nodesOf(context)
  const ownSlots = { runtime: { slots: 3 } }
  const gateway = await spawn(config())
  const runtime = await spawn(config({ ...ownSlots, provider: { apiKey: 'only-on-the-runtime' } }), 'runtime')
  const alert = await until('there is an alert', () => configAlert(gateway.api, 'drift'))
  expect(alert.detail).toContain('differ in: providers.')
  await edit(runtime, config(ownSlots))
  await until('the alert is closed', async () => !(await configAlert(gateway.api, 'drift')))
})

test.concurrent('a gateway that starts with an older config undoes nothing while the newer runs', async (context) => {
  const { expect } = context
  const spawn = await nodesOf(context)
  const first = await spawn(older)
  await edit(first, newer)
  const stale = await spawn(older)
  expect(await activeOn(stale)).toEqual(['nightly'])
  expect(stale.output.stdout).toContain('Another gateway has a newer config')
  const statuses = await Promise.all(
    ['kept', 'added', 'dropped', 'none'].map((name) => statusOf(stale, name)),
  )
  expect(statuses).toEqual([202, 503, 503, 404])
  expect(await configAlert(stale.api, 'older')).toBeUndefined()

  await first.end('SIGTERM')
  await until('the older config has taken over', async () => (await activeOn(stale)).length === 0)
  expect((await configAlert(stale.api, 'older')).detail).toContain('older config has replaced')
  expect(await statusOf(stale, 'dropped')).toBe(202)

  expect(await activeOn(await spawn(newer))).toEqual(['nightly'])
})

test.concurrent('an edit that goes back to an earlier config is meant, and holds at once', async (context) => {
  const { expect } = context
  const spawn = await nodesOf(context)
  const first = await spawn(older)
  await edit(first, newer)
  const second = await spawn(newer)
  await edit(first, older)
  expect(await activeOn(first)).toEqual([])
  await until('the other gateway stands back', async () => (await statusOf(second, 'dropped')) === 503)
  expect([await activeOn(first), await configAlert(first.api, 'older')]).toEqual([[], undefined])
})
