/** Against a Discord that others wrote, so that the connector and our fake cannot share a mistake unnoticed. */
import { join } from 'node:path'
import { startDiscordServer } from '@openclaw/crabline'
import { expect, type TestContext, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { scratchFolder } from '../rig/databases.ts'
import type { Message } from '../rig/strict-discord-world.ts'
import { until } from '../rig/until.ts'
import { becomes } from './rig.ts'

async function startCrabline(context: TestContext) {
  const { manifest, close } = await startDiscordServer({
    recorderPath: join(scratchFolder(), 'discord.jsonl'),
  })
  context.onTestFinished(close)
  const { botToken, botUserId, endpoints, fixture } = manifest
  const allow = { channels: [fixture.channelId], users: '*' }
  const team = { type: 'discord', botToken, apiUrl: endpoints.apiRoot, allow, burst: 'off' }

  async function say(content: string, where: object = fixture) {
    const response = await fetch(endpoints.adminInboundUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-crabline-admin-token': manifest.adminToken },
      body: JSON.stringify({ senderId: '135000000000000099', content, ...where }),
    })
    return ((await response.json()) as { message: Message }).message
  }
  async function postsIn(channel: string) {
    const response = await fetch(`${endpoints.apiRoot}/v10/channels/${channel}/messages`, {
      headers: { authorization: `Bot ${botToken}` },
    })
    const messages = response.ok ? ((await response.json()) as Message[]) : []
    return messages.filter(({ author, type }) => author.id === botUserId && type === 0).reverse()
  }

  return {
    ...(await startCluster(context, 'postgres', { surfaces: { team } })),
    say,
    postsIn,
    mention: (text: string) => say(`<@${botUserId}> ${text}`),
    sayIn: (channelId: string, text: string) =>
      say(text, { channelId, guildId: fixture.guildId, parentChannelId: fixture.channelId }),
    texts: (channel: string, count = 1) =>
      until(`${count} posts are there`, async () => {
        const posts = await postsIn(channel)
        const areFinal = posts.every(({ components }) => components.length === 0)
        return posts.length >= count && areFinal && posts.map(({ content }) => content)
      }),
  }
}

test('a reply grows in a new thread and is split, and a follow-up and a DM are answered', async (context) => {
  const crabline = await startCrabline(context)
  await becomes((await crabline.join()).api, 'ok')
  const held = crabline.model.hold('hello')
  const { id: thread } = await crabline.mention('hello')
  const call = await held.next()
  const parts = ['a'.repeat(1500), 'b'.repeat(1500)]
  call.say(`${parts[0]}\n\n`)
  await until('there is a draft', async () => (await crabline.postsIn(thread))[0])
  call.reply(parts[1])
  expect(await crabline.texts(thread, 2)).toEqual(parts)

  await crabline.sayIn(thread, 'more')
  expect(await crabline.texts(thread, 3)).toEqual([...parts, 're: more'])
  const direct = await crabline.say('psst', { channelId: '135000000000000098' })
  expect(await crabline.texts(direct.channel_id)).toEqual(['re: psst'])
})

test('two messages that were posted while the connector was down are answered once', async (context) => {
  const crabline = await startCrabline(context)
  const first = await crabline.join()
  await becomes(first.api, 'ok')
  await first.stop()
  const [one, two] = [await crabline.mention('one'), await crabline.mention('two')]
  await becomes((await crabline.join()).api, 'ok')
  expect([await crabline.texts(one.id), await crabline.texts(two.id)]).toEqual([['re: one'], ['re: two']])
  expect(crabline.model.calls).toHaveLength(2)
})
