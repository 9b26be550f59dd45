/** A strict Slack with Turnkeep connected to it: one for a whole suite, or one for a test that disturbs it. */
import { hasEnded } from '@turnkeep/contracts'
import { afterAll, beforeAll, expect, type TestContext, vi } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import type { ConfigParts } from '../rig/config.ts'
import { hasPostgres } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import type { SlackMessage } from '../rig/slack-workspace.ts'
import { StrictSlack } from '../rig/strict-slack.ts'
import { until } from '../rig/until.ts'

export const DATABASE = hasPostgres ? 'postgres' : 'embedded'

const SETTINGS = { allow: { channels: ['C1'], users: ['*'] }, burst: false, delivery: { backoff: '50ms' } }

export const healthOf = async (api: Api, name = 'team') =>
  (await api.ok('GET', '/surfaces')).items.find((surface) => surface.name === name)

export const untilHealth = (api: Api, status: string, detail = /(?:)/) =>
  until(`the surface is ${status}, with ${detail}`, async () => {
    const health = await healthOf(api)
    return health.status === status && detail.test(health.detail ?? '') && health
  })

export const deliveriesOf = async (api: Api, status?: string) =>
  (await api.ok('GET', `/deliveries${status ? `?status=${status}` : ''}`)).items

export async function turnsOf(api: Api) {
  const { items } = await api.ok('GET', '/conversations?limit=200')
  const lists = await Promise.all(items.map(({ id }) => api.ok('GET', `/conversations/${id}/turns`)))
  return lists.flatMap((list) => list.items)
}

/** Until every turn has ended, and then nothing waits to be posted. */
export const untilQuiet = (api: Api) =>
  until(
    'all is answered',
    async () =>
      (await turnsOf(api)).every(({ status }) => hasEnded(status)) &&
      (await deliveriesOf(api, 'pending')).length === 0,
  )

/** Waits until the bot's messages at a place are just these. */
export const shows = (slack: StrictSlack, where: SlackMessage | string, ...texts: unknown[]) =>
  vi.waitFor(() => expect(slack.shownIn(where)).toEqual(texts), { timeout: 30_000, interval: 20 })

export function useSlack(settings: object = {}, parts: () => ConfigParts = () => ({})) {
  const slack = new StrictSlack()
  beforeAll(async () => void (await slack.start()))
  afterAll(slack.close)
  const rig = useNode(DATABASE, () => ({
    ...parts(),
    surfaces: { team: slack.config({ ...SETTINGS, ...settings }) },
  }))
  beforeAll(async () => {
    if ('mode' in settings) slack.requestUrl = `${rig.api.url}/surfaces/team/events`
    await untilHealth(rig.api, 'ok')
  })
  return { slack, rig }
}

export async function ownSlack(context: TestContext, settings: object = {}, parts: ConfigParts = {}) {
  const slack = await new StrictSlack().start()
  context.onTestFinished(slack.close)
  const surfaces = { team: slack.config({ ...SETTINGS, ...settings }) }
  const cluster = await startCluster(context, DATABASE, { ...parts, surfaces })

  async function connected<Node extends { api: Api }>(starting: Promise<Node>) {
    const node = await starting
    await slack.connected()
    await untilHealth(node.api, 'ok')
    return node
  }

  return {
    slack,
    cluster,
    model: cluster.model,
    join: () => connected(cluster.join()),
    spawn: () => connected(cluster.spawn()),
  }
}
