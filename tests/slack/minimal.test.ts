/** A stand-in for Slack that knows who the bot is and takes posts, and has one answer for all else. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'
import { expect, type TestContext, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { SIGNING_SECRET, signedBySlack } from '../rig/strict-slack.ts'
import { until } from '../rig/until.ts'
import { DATABASE, deliveriesOf, untilHealth, untilQuiet } from './rig.ts'

const [USER, CHANNEL] = ['U012AB3CD', 'C012AB3CD']

async function connect(context: TestContext, status: number) {
  const calls: Record<string, string>[] = []
  const server = createServer(async (request, response) => {
    const method = request.url.replace('/api/', '')
    calls.push({ method, ...Object.fromEntries(new URLSearchParams(await readText(request))) })
    const answers = { 'auth.test': { user_id: 'UBOT' }, 'chat.postMessage': { ts: `${calls.length}.1` } }
    response.writeHead(answers[method] ? 200 : status).end(JSON.stringify({ ok: true, ...answers[method] }))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  context.onTestFinished(() => server.close().closeAllConnections())
  const team = {
    type: 'slack',
    mode: 'events',
    botToken: 'xoxb-test',
    signingSecret: SIGNING_SECRET,
    apiUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/`,
    allow: { users: [USER], channels: [CHANNEL] },
  }
  const cluster = await startCluster(context, DATABASE, { surfaces: { team } })
  const { api } = await cluster.join()

  async function post(event: object) {
    const body = JSON.stringify({ type: 'event_callback', event: { type: 'message', user: USER, ...event } })
    const url = `${api.url}/surfaces/team/events`
    expect((await fetch(url, { method: 'POST', headers: signedBySlack(body), body })).status).toBe(200)
  }
  const callsOf = (wanted: string) => calls.filter(({ method }) => method === wanted)
  return { api, model: cluster.model, post, callsOf }
}

test.concurrent.for([200, 404])(
  'with %i for all else, each reply is one whole post',
  async (status, context) => {
    const { api, model, post, callsOf } = await connect(context, status)
    const held = model.hold('slow')
    const mention = { channel: CHANNEL, ts: '1700000000.000100', text: '<@UBOT> slow' }
    await Promise.all([post(mention), post({ ...mention, type: 'app_mention' })])
    const call = await held.next()
    call.say('One')
    await until('a draft is considered', () => callsOf('chat.update').length > 0)
    call.reply(' two')
    await untilQuiet(api)
    await post({ channel: 'D012AB3CD', ts: '1700000000.000200', text: 'in private' })
    await untilQuiet(api)
    const deliver = { surface: 'team', address: `@${USER}` }
    const schedule = await api.ok('POST', '/schedules', {
      agent: 'helper',
      prompt: 'News?',
      every: '1h',
      deliver,
    })
    await api.ok('POST', `/schedules/${schedule.id}/runs`)
    await until('all are delivered', async () => (await deliveriesOf(api, 'delivered')).length === 3)

    expect(callsOf('chat.postMessage')).toMatchObject([
      { channel: CHANNEL, thread_ts: mention.ts, text: 'One two' },
      { channel: 'D012AB3CD', text: 're: in private' },
      { channel: USER },
    ])
    if (status === 200) await untilHealth(api, 'ok')
  },
)
