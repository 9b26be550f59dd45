/** Nodes whose surface `team` is the strict Discord. */
import { afterAll, beforeAll, expect, type TestContext } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import type { ConfigParts } from '../rig/config.ts'
import { useNode } from '../rig/in-process.ts'
import { type Discord, startDiscord } from '../rig/strict-discord.ts'
import type { Call } from '../rig/strict-discord-rest.ts'
import { until } from '../rig/until.ts'

export const healthOf = async (api: Api) => (await api.ok('GET', '/surfaces')).items[0]

export const becomes = (api: Api, status: string, detail = /^/) =>
  until(`the surface is ${status} (${detail})`, async () => {
    const health = await healthOf(api)
    return health.status === status && detail.test(health.detail ?? '') && health
  })

export const deadLetter = (api: Api, channel: string) =>
  until('there is a dead letter', async () =>
    (await api.ok('GET', '/deliveries?status=dead')).items.find(({ address }: { address: string }) =>
      address.includes(channel),
    ),
  )

/** Matches the creation of a message that has this text. */
export const isPost =
  (channel: string, text = '') =>
  ({ method, path, body }: Call) =>
    method === 'POST' && path === `/channels/${channel}/messages` && body.content.includes(text)

/** One connected node for a whole file. No test of it may have let a post or an edit ping. */
export function useDiscord(discord: Discord, settings: object = {}, parts: ConfigParts = {}) {
  afterAll(async () => {
    await discord.close()
    expect(discord.state.pings).toEqual([])
  })
  const rig = useNode('postgres', { surfaces: { team: discord.config(settings) }, ...parts })
  beforeAll(() => becomes(rig.api, 'ok'))
  return rig
}

/** A Discord and a database of one test's own, with Ada, her DM and a channel. */
export async function startTeam(
  context: TestContext,
  settings: (ids: { channel: string; ada: string }) => object = () => ({}),
  parts: ConfigParts = {},
) {
  const discord = await startDiscord()
  context.onTestFinished(discord.close)
  const [ada, channel] = [discord.user('ada'), discord.channel()]
  const team = discord.config(settings({ channel, ada: ada.id }))
  const cluster = await startCluster(context, 'postgres', { surfaces: { team }, ...parts })
  return { ...cluster, discord, ada, channel, dm: discord.dm(ada) }
}
