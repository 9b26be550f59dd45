import { describe, expect, type TestContext, test } from 'vitest'
import { isStreaming } from '../rig/slack-workspace.ts'
import { until } from '../rig/until.ts'
import { ownSlack, shows, untilQuiet } from './rig.ts'

/** A turn whose model has begun to write, in a node of the test's own. */
async function begin(context: TestContext, { settings = {}, prepare = (_slack) => {}, fields = {} } = {}) {
  const { slack, model, join } = await ownSlack(context, settings, {
    agents: { helper: { tools: { allow: ['memory_search'] } } },
  })
  prepare(slack)
  const { api } = await join()
  const held = model.hold('write')
  const question = await slack.mention('write', fields)
  const where = question.channel === 'C1' ? question : question.channel
  const sees = (text: string) =>
    until(`the draft shows "${text}"`, () => slack.postsIn(where).find((post) => post.text.includes(text)))

  async function endsAs(text: string) {
    await shows(slack, where, text)
    await untilQuiet(api)
    await until('the sign of work is gone', () => question.reactions.length === 0)
    expect(slack.shownIn(where)).toEqual([text])
    expect(slack.messages.filter(isStreaming)).toEqual([])
    expect(slack.pings).toEqual([])
  }

  return { slack, held, question, call: await held.next(), sees, endsAs }
}

describe.concurrent('a reply that takes a while', () => {
  test('gets a sign of work, grows as a stream, and ends exact in the same message', async (context) => {
    const { slack, question, call, sees, endsAs } = await begin(context)
    await until('the sign of work is up', () => question.reactions.includes('eyes'))
    call.say('One **bold** step')
    const draft = await sees('One **bold** step')
    expect(isStreaming(draft)).toBe(true)
    call.say(', a < b & [more](https://example.com)')
    await sees('[more](https://example.com)')
    expect(slack.callsOf('chat.update').filter(({ args }) => args.ts === draft.ts)).toEqual([])
    call.reply(' done.')
    await endsAs('One *bold* step, a &lt; b &amp; <https://example.com|more> done.')
    expect(slack.postsIn(question)).toEqual([draft])
  })

  test.for<[string, object]>([
    ['in a DM', { fields: { channel: 'DUANN' } }],
    ['with streaming off', { settings: { streaming: false } }],
    [
      'where streams are refused',
      { prepare: (slack) => slack.fail('chat.startStream', { error: 'not_allowed' }) },
    ],
    [
      'where an append is refused',
      { prepare: (slack) => slack.fail('chat.appendStream', { error: 'stopped_by_user' }) },
    ],
  ])('grows by updates %s', async ([, options], context) => {
    const { call, sees, endsAs } = await begin(context, options)
    call.say('One')
    const draft = await sees('One')
    call.say(' two')
    expect(await sees('One two')).toBe(draft)
    expect(isStreaming(draft)).toBe(false)
    call.reply(' three')
    await endsAs('One two three')
  })

  test.for([true, false])('pings nobody at any moment, with streaming %s', async (streaming, context) => {
    const { call, sees, endsAs } = await begin(context, { settings: { streaming } })
    call.say('Hi <!channel> <@UANN> <!subteam^S1> first @')
    await sees('first')
    call.say('everyone `<!here>` second')
    await sees('second')
    call.finish()
    await endsAs(expect.stringMatching(/^Hi &lt;!channel&gt; .*everyone.*second$/))
  })

  test('replaces the talk before a tool call', async (context) => {
    const { held, call, sees, endsAs } = await begin(context)
    call.say('Let me look.')
    const draft = await sees('Let me look.')
    call.callTools(['memory_search', { query: 'anything' }])
    const next = await held.next()
    next.say('Found')
    expect(await sees('Found')).toBe(draft)
    next.reply(' nothing.')
    await endsAs('Found nothing.')
  })

  test('waits out a rate limit, and goes on after Slack has closed its stream', async (context) => {
    const { slack, call, sees, endsAs } = await begin(context)
    call.say('One')
    ;(await sees('One')).streaming_state = 'completed'
    const before = slack.callsOf('chat.update').length
    slack.fail('chat.update', { status: 429, retryAfter: 2 }, { times: 1 })
    call.say(' two')
    await sees('One two')
    const [refused, next] = slack.callsOf('chat.update').slice(before)
    expect(next.at - refused.at).toBeGreaterThanOrEqual(1990)
    call.finish()
    await endsAs('One two')
  })

  test('is posted anew if somebody has deleted its draft', async (context) => {
    const { slack, call, sees, endsAs } = await begin(context)
    call.say('One')
    slack.messages.splice(slack.messages.indexOf(await sees('One')), 1)
    call.reply(' two')
    await endsAs('One two')
  })

  test('loses its sign of work though the first try at that fails', async (context) => {
    const { slack, question, call, endsAs } = await begin(context)
    await until('the sign of work is up', () => question.reactions.includes('eyes'))
    slack.fail('reactions.remove', { status: 500 }, { times: 1 })
    call.reply('Done.')
    await endsAs('Done.')
  })

  test('arrives once, whole, from a server that can only post', async (context) => {
    const lacking = /^(chat\.(update|delete|\w+Stream)|reactions|users)/
    const prepare = (slack) => {
      for (const method of Object.keys(slack.methods).filter((name) => lacking.test(name)))
        slack.fail(method, { status: 404 })
    }
    const { slack, call, endsAs } = await begin(context, { prepare })
    call.say('One')
    await until('a draft is considered', () => slack.callsOf('chat.update').length > 0)
    call.reply(' two')
    await endsAs('One two')
    expect(slack.callsOf('chat.postMessage')).toHaveLength(1)
  })
})

test('many replies at once keep within the limits that all conversations share', async (context) => {
  const { slack, model, join } = await ownSlack(context)
  const { api } = await join()
  const held = model.hold('write')
  const turns = []
  for (let count = 0; count < 16; count++)
    turns.push({ question: await slack.mention('write'), call: await held.next() })
  const drafts = () => turns.filter(({ question }) => slack.postsIn(question).length > 0)
  for (const { call } of turns) call.say('One')
  await until('twelve drafts are up', () => drafts().length >= 12)
  for (const { call } of turns) call.say(' two')
  await until('the streams have grown', () => slack.callsOf('chat.appendStream').length >= 6)
  for (const { call } of turns) call.reply(' three')
  await untilQuiet(api)
  for (const { question } of turns) expect(slack.shownIn(question)).toEqual(['One two three'])
  const [{ at: began }] = slack.callsOf('chat.startStream')
  const minutes = (Date.now() - began) / 60_000
  expect(slack.callsOf('chat.startStream').length).toBeLessThanOrEqual(7 + 12 * minutes)
  expect(slack.callsOf('chat.update').length).toBeLessThanOrEqual(14 + 32 * minutes)
})
