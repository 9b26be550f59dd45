import { describe, test } from 'vitest'
import { plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { becomes, deadLetter, isPost, startTeam } from './rig.ts'

describe.concurrent('after kill -9', () => {
  test('a second gateway takes the socket over, and answers what came between', async (context) => {
    const { discord, spawn, join, ada, channel } = await startTeam(context)
    const first = await spawn()
    const { nodeId } = await becomes(first.api, 'ok')
    const second = await join()
    const { id: thread } = discord.mention(channel, ada, 'before')
    await discord.texts(thread)
    context.expect(discord.gateway.identifies).toHaveLength(1)

    await first.end('SIGKILL')
    discord.say(thread, ada, 'between')
    context.expect(await discord.texts(thread, 2)).toEqual(['re: before', 're: between'])
    context.expect((await becomes(second.api, 'ok')).nodeId).not.toBe(nodeId)
    context.expect([discord.gateway.identifies.length, discord.gateway.open()]).toEqual([2, 1])
  })

  test('no draft is left, whether its id was recorded or not', async (context) => {
    const { discord, model, spawn, join, ada, channel, dm } = await startTeam(context)
    const first = await spawn()
    await becomes(first.api, 'ok')
    for (const text of ['recorded', 'unrecorded']) model.script(text, (call) => call.say('A false start'))
    const { id: thread } = discord.mention(channel, ada, 'recorded')
    await until('there is a draft', () => discord.postsIn(thread)[0])
    const draft = discord.hold(isPost(dm))
    discord.say(dm, ada, 'unrecorded')
    await (await draft()).store()
    await first.end('SIGKILL')

    for (const text of ['recorded', 'unrecorded']) model.script(text, (call) => call.reply())
    discord.state.nonces.clear()
    await join()
    context.expect(await discord.texts(thread)).toEqual(['re: recorded'])
    context.expect(await discord.texts(dm)).toEqual(['re: unrecorded'])
  })

  test('history tells a post with no receipt from an earlier one with the same words', async (context) => {
    const { discord, model, spawn, join, ada, dm } = await startTeam(context, () => ({ drafts: false }))
    const first = await spawn()
    await becomes(first.api, 'ok')
    const grace = discord.user('grace')
    const other = discord.dm(grace)
    for (const text of ['a', 'b']) model.script(text, (call) => call.reply('OK'))
    const sayAll = (text: string) => [discord.say(dm, ada, text), discord.say(other, grace, text)]
    sayAll('a')
    await Promise.all([discord.texts(dm), discord.texts(other)])
    const [stored, lost] = [discord.hold(isPost(dm)), discord.hold(isPost(other))]
    sayAll('b')
    await Promise.all([(await stored()).store(), lost()])
    await first.end('SIGKILL')

    discord.state.nonces.clear()
    await join()
    sayAll('c')
    for (const place of [dm, other]) {
      await until('the last reply is there', () => discord.postsIn(place).at(-1)?.content === 're: c')
      context.expect(await discord.texts(place)).toEqual(['OK', 'OK', 're: c'])
    }
  })

  test('a post with no receipt is not sent again where the bot cannot read history', async (context) => {
    const { discord, spawn, join, sql, ada, channel } = await startTeam(context, () => ({ drafts: false }))
    const first = await spawn()
    await becomes(first.api, 'ok')
    const thread = discord.world.addThread(channel, 'Blind').id
    discord.state.unreadable.add(thread)
    const posting = discord.hold(isPost(thread))
    discord.mention(thread, ada, 'once')
    await (await posting()).store()
    await first.end('SIGKILL')
    await sql(`update turnkeep.deliveries set created_at = now() - interval '10 min'`)
    discord.state.nonces.clear()

    const { api } = await join()
    const { id, error } = await deadLetter(api, thread)
    context.expect(error).toContain('Read Message History')
    discord.state.unreadable.clear()
    await api.ok('POST', `/deliveries/${id}/retry`, {})
    await until('it is found', async () => (await api.ok('GET', '/deliveries?status=delivered')).items[0])
    context.expect(await discord.texts(thread)).toEqual(['re: once'])
  })

  test('during the wait for a 429 on part 2 of 3, the parts appear once and in order', async (context) => {
    const { discord, model, spawn, join, sql, ada, dm } = await startTeam(context)
    const first = await spawn()
    await becomes(first.api, 'ok')
    const parts = ['a', 'b', 'c'].map((letter) => letter.repeat(1500))
    model.script('long', (call) => call.reply(parts.join('\n\n')))
    const relent = discord.script(isPost(dm, 'bbb'), (request) => request.limit(2))
    discord.say(dm, ada, 'long')
    await until(
      'it waits',
      async () => (await sql(`select from turnkeep.deliveries where error ~ 'rate limit'`))[0],
    )
    await first.end('SIGKILL')
    context.expect(await discord.texts(dm)).toEqual(parts.slice(0, 1))
    relent()
    await join()
    context.expect(await discord.texts(dm, 3)).toEqual(parts)
  })

  test('a fresh reply is sent, and a day-old one expires visibly', async (context) => {
    const { discord, spawn, join, sql, ada, channel, dm } = await startTeam(context, () => ({
      drafts: false,
    }))
    const first = await spawn()
    await becomes(first.api, 'ok')
    const old = discord.hold(isPost(dm))
    discord.say(dm, ada, 'old')
    await old()
    const fresh = discord.hold(({ body }) => body.content === 're: fresh')
    const { id: thread } = discord.mention(channel, ada, 'fresh')
    await fresh()
    await first.end('SIGKILL')
    await sql(`update turnkeep.deliveries set queued_at = now() - interval '25 h' where address = $1`, dm)

    const { api } = await join()
    context.expect(await discord.texts(thread)).toEqual(['re: fresh'])
    context.expect((await deadLetter(api, dm)).error).toContain('could not be sent within')
    context.expect(discord.postsIn(dm)).toEqual([])
  })

  test('a card with no receipt is not posted again, and its buttons work', async (context) => {
    const tools = await startToolServer()
    context.onTestFinished(tools.close)
    const { discord, model, spawn, join, ada, dm } = await startTeam(
      context,
      (ids) => ({ operators: { users: [ids.ada] } }),
      { tools: { refund: tools.tool('refund') }, agents: { helper: { tools: { ask: ['refund'] } } } },
    )
    const first = await spawn()
    await becomes(first.api, 'ok')
    const posting = discord.hold(isPost(dm))
    discord.say(dm, ada, plan(model, [['refund', { order: '7' }]]))
    await (await posting()).store()
    await first.end('SIGKILL')

    discord.state.nonces.clear()
    await join()
    await until('there is a new session', () => discord.gateway.identifies.length === 2)
    const card = await until('there is a card', () => discord.postsIn(dm)[0])
    discord.press(card, ada, 'Approve')
    await until('the card is closed', () => card.components.length === 0)
    context
      .expect(await discord.texts(dm, 2))
      .toEqual([context.expect.stringContaining('Approved by ada'), 'done'])
    context.expect(tools.requestsFor('7')).toHaveLength(1)
  })
})
