import { describe, expect, test } from 'vitest'
import { openableGate } from '../rig/chat-turns.ts'
import { hasPostgres } from '../rig/databases.ts'
import { BOT } from '../rig/slack-workspace.ts'
import type { StrictSlack } from '../rig/strict-slack.ts'
import { until } from '../rig/until.ts'
import { healthOf, ownSlack, shows, untilHealth, untilQuiet } from './rig.ts'

function slowFile(slack: StrictSlack) {
  const { gate, open } = openableGate()
  slack.downloads['/slow'] = { type: 'text/plain', body: 'at last', gate }
  return {
    open,
    files: [{ id: 'F1', name: 'slow.txt', mimetype: 'text/plain', url_private: `${slack.url}/slow` }],
  }
}

describe.runIf(hasPostgres)('acknowledgements', () => {
  test.for(['socket', 'events'])(
    'in %s mode, none waits for a slow file, and the order holds',
    async (mode, context) => {
      const { slack, cluster } = await ownSlack(context, { mode })
      const { api } = await cluster.join()
      if (mode === 'events') slack.requestUrl = `${api.url}/surfaces/team/events`
      await untilHealth(api, 'ok')
      const { files, open } = slowFile(slack)
      await slack.say('first', { channel: 'DUANN', files })
      await slack.say('second', { channel: 'DUANN' })
      expect(await cluster.sql('select from turnkeep.slow_events')).toHaveLength(2)
      open()
      await until('both are answered', () =>
        /first\n\[Artifact.*slow\.txt.*second$/s.test(slack.shownIn('DUANN').join()),
      )
      await until(
        'none is left',
        async () => (await cluster.sql('select from turnkeep.slow_events')).length === 0,
      )
      expect(slack.violations).toEqual([])
    },
  )

  test('what was acknowledged during a download survives kill -9, though history does not have it', async (context) => {
    const { slack, model, spawn, join } = await ownSlack(context)
    const doomed = await spawn()
    const { files, open } = slowFile(slack)
    await slack.say('first', { channel: 'DUANN', files })
    await slack.say('second', { channel: 'DUANN' })
    await doomed.end('SIGKILL')
    expect(model.calls).toEqual([])
    slack.messages.length = 0
    open()
    const { api } = await join()
    await until('both are answered', () =>
      /first\n\[Artifact.*slow\.txt.*second$/s.test(slack.shownIn('DUANN').join()),
    )
    await untilQuiet(api)
    expect(slack.shownIn('DUANN').join().match(/first/g)).toHaveLength(1)
  })

  test('an event that fails after its acknowledgement is tried again', async (context) => {
    const { slack, join } = await ownSlack(context, { operators: { groups: ['S1'] } })
    await join()
    slack.groups.S1 = []
    const { gate, open } = openableGate()
    slack.gates['usergroups.users.list'] = gate
    slack.fail('usergroups.users.list', { status: 503 }, { times: 1 })
    await slack.say('patience', { channel: 'DUANN' })
    slack.messages.length = 0
    open()
    await shows(slack, 'DUANN', 're: patience')
  })

  test('a slow command is acknowledged, and its answer follows', async (context) => {
    const { slack, join } = await ownSlack(context, { operators: { groups: ['S1'] } })
    await join()
    slack.groups.S1 = []
    const { gate, open } = openableGate()
    slack.gates['usergroups.users.list'] = gate
    expect((await slack.slash('status')).text).toContain('not done yet')
    open()
    expect(await until('it is answered', () => slack.lateAnswers[0])).toEqual({
      response_type: 'ephemeral',
      text: expect.stringContaining('helper is idle'),
    })
  })
})

describe.runIf(hasPostgres).concurrent('catching up', () => {
  const withIdleDms = (slack: StrictSlack, count: number) => {
    for (let index = 0; index < count; index++)
      slack.write('long ago', { channel: `D${index}`, user: `U${index}` })
  }

  test('150 idle DMs are read at Slack’s pace, and a new message is answered at once, after what its DM missed', async (context) => {
    const { slack, cluster, join } = await ownSlack(context)
    await (await join()).stop()
    withIdleDms(slack, 150)
    for (const message of slack.messages) message.ts = message.ts.replace(/^\d\d/, '15')
    slack.write('missed', { channel: 'D149', user: 'U149' })
    const { api } = await cluster.join()
    await until('it has used its share', () => slack.callsOf('conversations.history').length >= 35)

    await slack.say('new', { channel: 'D149', user: 'U149' })
    await until('both are answered', () => /missed.*new$/.test(slack.shownIn('D149').join()))
    expect(slack.callsOf('conversations.history').length).toBeLessThan(45)
    expect(slack.violations).toEqual([])
    expect(await healthOf(api)).toMatchObject({
      status: 'degraded',
      detail: expect.stringContaining('is fetching'),
    })
    expect((await api.ok('GET', '/alerts')).items).toEqual([])
  })

  test('after a 429 nothing is asked until its end, and then the rest is fetched', async (context) => {
    const { slack, join } = await ownSlack(context, { catchUp: { places: 2 } })
    await (await join()).stop()
    for (const user of ['UA', 'UB', 'UC', 'UD']) slack.write('missed', { channel: `D${user}`, user })
    const limit = { status: 429, retryAfter: 3 }
    slack.fail('conversations.list', { ...limit, retryAfter: 1 }, { times: 1 })
    slack.fail('conversations.history', limit, { times: 1, when: ({ channel }) => channel === 'DUA' })
    await join()
    for (const user of ['UA', 'UB', 'UC', 'UD']) await shows(slack, `D${user}`, 're: missed')
    const calls = slack.callsOf('conversations.history')
    const refused = calls.findIndex(({ args }) => args.channel === 'DUA')
    expect(calls[refused + 1].at - calls[refused].at).toBeGreaterThanOrEqual(2990)
    expect(slack.violations).toEqual([])
  })

  test('channels that only * admits are found, with their threads', async (context) => {
    const { slack, join } = await ownSlack(context, { allow: { channels: '*' } })
    const parent = slack.write('an old topic', { channel: 'G7' })
    await (await join()).stop()
    const mention = slack.write(`<@${BOT.user}> new here`, { channel: 'C7' })
    slack.write(`<@${BOT.user}> in a thread`, { channel: 'G7', thread_ts: parent.ts })
    await join()
    await shows(slack, mention, 're: new here')
    await shows(slack, parent, expect.stringContaining('in a thread'))
  })

  test('a thread’s context waits out a short Retry-After', async (context) => {
    const { slack, join } = await ownSlack(context)
    await join()
    const parent = slack.write('the context')
    slack.fail('conversations.replies', { status: 429, retryAfter: 1 }, { times: 1 })
    await slack.mention('and?', { thread_ts: parent.ts })
    await shows(slack, parent, expect.stringContaining('the context'))
    expect(slack.violations).toEqual([])
  })
})

test.runIf(hasPostgres)(
  'a post that reaches Slack only after it was sent again is deleted',
  async (context) => {
    const { slack, join } = await ownSlack(context, {
      drafts: false,
      delivery: { timeout: '1s', backoff: '50ms' },
    })
    const { api } = await join()
    const { gate, open } = openableGate()
    slack.gates['chat.postMessage'] = gate
    const question = await slack.mention('once')
    await until('it is on its way', () => slack.callsOf('chat.postMessage')[0])
    slack.gates['chat.postMessage'] = undefined
    await untilQuiet(api)
    const [onRecord] = slack.postsIn(question)
    open()
    await until('the copy is deleted', () => slack.callsOf('chat.delete')[0])
    await shows(slack, question, 're: once')
    expect(slack.postsIn(question)).toEqual([onRecord])
  },
)
