import { describe, expect, test } from 'vitest'
import { hasPostgres } from '../rig/databases.ts'
import { BOT, isStreaming } from '../rig/slack-workspace.ts'
import { until } from '../rig/until.ts'
import { deliveriesOf, healthOf, ownSlack, shows, untilQuiet } from './rig.ts'

const PARTS = ['1', '2', '3'].map((digit) => digit.repeat(3000))

describe.runIf(hasPostgres).concurrent('after a process ends', () => {
  test.for([
    ['while its stream grows', undefined, {}],
    ['before it has learnt its stream’s id', 'chat.startStream', {}],
    ['before it has learnt its draft’s id', 'chat.postMessage', { streaming: false }],
  ] as const)('by kill -9 %s, only the final text is left', async ([, unanswered, settings], context) => {
    const { slack, cluster, model, spawn } = await ownSlack(context, settings)
    const doomed = await spawn()
    const question = await slack.mention('before')
    await shows(slack, question, 're: before')
    // An earlier reply is no leftover, even where it has lost its metadata.
    slack.postsIn(question)[0].metadata = undefined
    if (unanswered) slack.fail(unanswered, 'hang', { times: 1 })
    const held = model.hold('write')
    const followUp = await slack.say('write', { thread_ts: question.ts })
    const call = await held.next()
    call.say('Half')
    const draft = await until('the draft is up', () => slack.postsIn(question)[1])
    if (!unanswered) {
      call.say(' of it')
      await until('it has grown', () => draft.text === 'Half of it')
    }
    await doomed.end('SIGKILL')

    const { api } = await cluster.join()
    ;(await held.next()).reply('All of it.')
    await untilQuiet(api)
    expect(slack.shownIn(question)).toEqual(['re: before', 'All of it.'])
    expect(slack.messages.filter(isStreaming)).toEqual([])
    await until('the sign of work is gone', () => followUp.reactions.length === 0)
  })

  test('by kill -9 between a post and its receipt, the other gateway takes the socket and misses nothing', async (context) => {
    const { slack, cluster, model, spawn } = await ownSlack(context)
    const doomed = await spawn()
    slack.fail('chat.postMessage', 'hang', { times: 1 })
    const first = await slack.mention('first')
    await shows(slack, first, 're: first')
    const { api } = await cluster.join()
    const { nodeId } = await healthOf(api)
    expect(slack.callsOf('apps.connections.open')).toHaveLength(1)

    await doomed.end('SIGKILL')
    const missed = slack.write(`<@${BOT.user}> in the gap`)
    await shows(slack, missed, 're: in the gap')
    await shows(slack, await slack.mention('after'), 're: after')
    await untilQuiet(api)
    expect(slack.shownIn(first)).toEqual(['re: first'])
    expect(slack.sockets).toHaveLength(1)
    expect((await healthOf(api)).nodeId).not.toBe(nodeId)
    expect(model.calls).toHaveLength(3)
  })

  test('during the wait after a 429 on part 2 of 3, the parts appear once, in order', async (context) => {
    const { slack, model, join } = await ownSlack(context, { drafts: false })
    const first = await join()
    model.otherwise((call) => call.reply(PARTS.join('\n\n')))
    const isSecond = ({ text }) => text === PARTS[1]
    slack.fail('chat.postMessage', { status: 429, retryAfter: 3 }, { times: 1, when: isSecond })
    const question = await slack.mention('long')
    await until('the wait is stored', async () => (await deliveriesOf(first.api))[0]?.error)
    await first.stop()

    await untilQuiet((await join()).api)
    expect(slack.shownIn(question)).toEqual(PARTS)
    const [refused, next] = slack.callsOf('chat.postMessage').filter(({ args }) => isSecond(args))
    expect(next.at - refused.at).toBeGreaterThanOrEqual(2990)
  })

  test('with a fresh and a day-old reply unsent, the fresh one goes and the old one expires', async (context) => {
    const { slack, cluster, join } = await ownSlack(context)
    const first = await join()
    const mend = slack.fail('chat.postMessage', { status: 429, retryAfter: 1 })
    const [old, fresh] = [await slack.mention('old'), await slack.mention('fresh')]
    await until('both wait', async () => (await deliveriesOf(first.api, 'pending')).length === 2)
    await first.stop()
    await cluster.sql(
      `update turnkeep.deliveries set queued_at = now() - interval '25 hours' where address = $1`,
      `C1/${old.ts}`,
    )
    mend()

    const { api } = await join()
    await untilQuiet(api)
    expect([slack.shownIn(old), slack.shownIn(fresh)]).toEqual([[], ['re: fresh']])
    expect(await deliveriesOf(api, 'dead')).toMatchObject([{ error: expect.stringContaining('within') }])
  })

  test('what was posted meanwhile in a channel, a thread and a DM is answered once, retries or not', async (context) => {
    const { slack, model, join } = await ownSlack(context)
    const first = await join()
    const thread = await slack.mention('thread')
    await slack.say('dm', { channel: 'DUANN' })
    await untilQuiet(first.api)
    await first.stop()
    const missed = [slack.write(`<@${BOT.user}> one`)]
    for (let count = 0; count < 20; count++) slack.write('chatter')
    missed.push(
      slack.write(`<@${BOT.user}> two`),
      slack.write('three', { thread_ts: thread.ts }),
      slack.write('four', { channel: 'DUANN' }),
    )

    const { api } = await join()
    await shows(slack, missed[0], 're: one')
    await shows(slack, missed[1], 're: two')
    await shows(slack, thread, 're: thread', 're: three')
    await shows(slack, 'DUANN', 're: dm', 're: four')
    for (const message of missed) await slack.deliver(message, 'message', 1)
    await untilQuiet(api)
    expect(model.calls).toHaveLength(6)
  })

  test('a first DM, and a mention in a thread that it never joined, are fetched too', async (context) => {
    const { slack, model, join } = await ownSlack(context)
    const parent = slack.write('an old topic')
    await (await join()).stop()
    slack.write(`<@${BOT.user}> join us`, { thread_ts: parent.ts })
    slack.write('first ever', { user: 'UNEW', channel: 'DUNEW' })

    await join()
    await shows(slack, parent, expect.stringContaining('join us'))
    await shows(slack, 'DUNEW', 're: first ever')
    expect(model.calls).toHaveLength(2)
  })

  test('the DMs that it knows leave the room for a first DM', async (context) => {
    const { slack, join } = await ownSlack(context, { catchUp: { places: 1 } })
    await (await join()).stop()
    for (const user of ['UOLD', 'UNEW']) {
      slack.write('first ever', { user, channel: `D${user}` })
      const node = await join()
      await shows(slack, `D${user}`, 're: first ever')
      await node.stop()
    }
  })
})
