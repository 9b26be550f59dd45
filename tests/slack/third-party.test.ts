/** Stand-ins for Slack that others wrote. Both lack much, and the config is the least that will do. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { startSlackServer } from '@openclaw/crabline'
import { WebClient } from '@slack/web-api'
import { createEmulator } from 'emulate'
import { expect, type TestContext, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { scratchFolder } from '../rig/databases.ts'
import { SIGNING_SECRET, signedBySlack } from '../rig/strict-slack.ts'
import { until } from '../rig/until.ts'
import { DATABASE, deliveriesOf, untilHealth, untilQuiet } from './rig.ts'

const [USER, CHANNEL] = ['U012AB3CD', 'C000000001']

async function connect(context: TestContext, apiUrl: string, botToken: string) {
  const allow = { users: [USER], channels: [CHANNEL] }
  const team = { type: 'slack', mode: 'events', botToken, signingSecret: SIGNING_SECRET, apiUrl, allow }
  const cluster = await startCluster(context, DATABASE, { surfaces: { team } })
  const { api } = await cluster.join()
  const client = new WebClient(botToken, { slackApiUrl: apiUrl })
  const repliesTo = async (ts: string) =>
    (await client.conversations.replies({ channel: CHANNEL, ts })).messages.slice(1).map(({ text }) => text)
  const { user_id: bot } = await client.auth.test()
  return { api, model: cluster.model, client, bot, repliesTo, url: `${api.url}/surfaces/team/events` }
}

test.concurrent('crabline: a mention, a follow-up and a DM are each answered once', async (context) => {
  const recorderPath = join(scratchFolder(), 'slack.jsonl')
  const server = await startSlackServer({ signingSecret: SIGNING_SECRET, recorderPath })
  context.onTestFinished(() => server.close())
  const { endpoints, botToken, adminToken } = server.manifest
  const { api, model, client, bot, repliesTo, url } = await connect(context, endpoints.apiRoot, botToken)
  await server.setEventsRequestUrl({ url, signal: context.signal })
  async function say(text: string, fields: object = {}) {
    const response = await fetch(endpoints.adminInboundUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-crabline-admin-token': adminToken },
      body: JSON.stringify({ channel: CHANNEL, user: USER, text, ...fields }),
    })
    return (await response.json()).message.ts
  }

  const held = model.hold('slow')
  const ts = await say(`<@${bot}> slow`)
  const call = await held.next()
  call.say('One')
  await until('a draft is considered', () => readFileSync(recorderPath, 'utf8').includes('chat.update'))
  call.reply(' two')
  await untilQuiet(api)
  await say('more', { threadTs: ts })
  await say('in private', { channel: 'D012AB3CD' })
  await until('all are delivered', async () => (await deliveriesOf(api, 'delivered')).length === 3)

  expect(await repliesTo(ts)).toEqual(['One two', 'more', 're: more'])
  const { messages } = await client.conversations.history({ channel: 'D012AB3CD' })
  expect(messages.map(({ text }) => text)).toEqual(['re: in private', 'in private'])
  await untilHealth(api, 'ok')
})

test.concurrent('emulate: a reply grows by updates and ends exact, with no sign left', async (context) => {
  const emulator = await createEmulator({ service: 'slack', port: 0 })
  context.onTestFinished(() => emulator.close())
  const { api, model, client, bot, repliesTo, url } = await connect(
    context,
    `${emulator.url}/api/`,
    'test_token_admin',
  )
  await untilHealth(api, 'ok')
  const { ts } = await client.chat.postMessage({ channel: CHANNEL, text: 'slow' })
  const reactions = async () =>
    (await client.conversations.replies({ channel: CHANNEL, ts })).messages[0].reactions ?? []
  const held = model.hold('slow')
  const event = { type: 'message', channel: CHANNEL, user: USER, ts, text: `<@${bot}> slow` }
  const body = JSON.stringify({ type: 'event_callback', event })
  expect((await fetch(url, { method: 'POST', headers: signedBySlack(body), body })).status).toBe(200)

  const call = await held.next()
  await until('the sign of work is up', async () => (await reactions()).length > 0)
  call.say('One')
  await until('the draft is up', async () => (await repliesTo(ts))[0] === 'One')
  call.say(' **two**')
  await until('it has grown', async () => (await repliesTo(ts))[0] === 'One *two*')
  call.reply(' three')
  await untilQuiet(api)
  expect(await repliesTo(ts)).toEqual(['One *two* three'])
  await until('the sign of work is gone', async () => (await reactions()).length === 0)
})
