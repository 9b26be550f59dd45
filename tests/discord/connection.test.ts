import { describe, test } from 'vitest'
import { until } from '../rig/until.ts'
import { becomes, healthOf, startTeam } from './rig.ts'

describe.concurrent('the socket', () => {
  test('resumes after a drop or a silence, and gets what it missed with no new session', async (context) => {
    const { discord, join, ada, dm } = await startTeam(context)
    discord.gateway.heartbeatMs = 1000
    const { api } = await join()
    await becomes(api, 'ok')
    discord.gateway.drop()
    discord.say(dm, ada, 'after a drop')
    await discord.texts(dm)
    discord.gateway.freeze()
    discord.say(dm, ada, 'in a silence')
    context.expect(await discord.texts(dm, 2)).toEqual(['re: after a drop', 're: in a silence'])
    context.expect(discord.gateway.identifies).toHaveLength(1)
    await becomes(api, 'ok')
  })

  test('is degraded while resumes are rejected, then identifies anew and catches up', async (context) => {
    const { discord, join, ada, channel } = await startTeam(context)
    const { api } = await join()
    await becomes(api, 'ok')
    const { id: thread } = discord.mention(channel, ada, 'before')
    await discord.texts(thread)
    discord.gateway.rejectsResumes = true
    const newSession = discord.hold(({ path }) => path === '/gateway/bot')
    discord.gateway.drop()
    const request = await newSession()
    await becomes(api, 'degraded', /new session/)
    discord.say(thread, ada, 'during')
    await request.accept()
    context.expect(await discord.texts(thread, 2)).toEqual(['re: before', 're: during'])
    await becomes(api, 'ok')
    context.expect([discord.gateway.resumes, discord.gateway.identifies.length]).toEqual([1, 2])
  })

  test('says how to mend a bad token, while the rest runs on', async (context) => {
    const { discord, join } = await startTeam(context, () => ({ botToken: 'an.old.token' }))
    const { api, logs } = await join()
    await becomes(api, 'down', /Reset Token/)
    context.expect((await api.ask('still there?')).reply).toBe('re: still there?')
    context.expect(discord.gateway.identifies).toEqual([])
    context.expect(logs.join()).not.toContain('an.old.token')
  })

  test('without the content intent, says where its switch is and still answers mentions', async (context) => {
    const { discord, join, ada, channel } = await startTeam(context)
    discord.gateway.granted = 0
    const { api } = await join()
    await until('a session is open', discord.gateway.open)
    context.expect(await discord.texts(discord.mention(channel, ada, 'hi').id)).toEqual(['re: hi'])
    await becomes(api, 'degraded', /Message Content Intent/)
  })

  test('is down after a close code that forbids another try', async (context) => {
    const { discord, join } = await startTeam(context)
    const { api } = await join()
    await becomes(api, 'ok')
    discord.gateway.drop(4011)
    await becomes(api, 'down', /too many servers/)
  })

  test('does not take the last of the day’s sessions', async (context) => {
    const { discord, join } = await startTeam(context)
    Object.assign(discord.state.sessionLimit, { remaining: 3, reset_after: 1000 })
    const { api } = await join()
    await becomes(api, 'down', /used up today’s sessions/)
    context.expect(discord.gateway.identifies).toEqual([])
    discord.state.sessionLimit.remaining = 1000
    await becomes(api, 'ok')
  })

  test('records each session, and a restart obeys that record', async (context) => {
    const { discord, join, sql } = await startTeam(context)
    const first = await join()
    await becomes(first.api, 'ok')
    await first.stop()
    await until('the socket is closed', () => discord.gateway.open() === 0)
    const [{ state }] = await sql('select state from turnkeep.listeners')
    context.expect(state.starts).toHaveLength(1)
    await sql('update turnkeep.listeners set state = $1', { starts: Array(30).fill(state.starts[0]) })
    await becomes((await join()).api, 'degraded', /Many sessions were started/)
    context.expect(discord.gateway.identifies).toHaveLength(1)
  })

  test('names a listed channel that does not exist', async (context) => {
    const { join } = await startTeam(context, () => ({ allow: { channels: ['123456789012345678'] } }))
    const { api } = await join()
    await becomes(api, 'degraded', /123456789012345678/)
    context.expect((await healthOf(api)).detail).toContain('its id is wrong')
  })

  test('fetches what was posted while it was down, once, also where it had never heard a word', async (context) => {
    const { discord, model, join, ada, channel, dm } = await startTeam(context, (ids) => ({
      allow: { channels: '*', users: [ids.ada] },
    }))
    const first = await join()
    await becomes(first.api, 'ok')
    const known = discord.mention(channel, ada, 'zero').id
    await discord.texts(known)
    await first.stop()

    discord.say(known, ada, 'one')
    const mention = discord.mention(channel, ada, 'two').id
    // They fill more than a page of history.
    for (let count = 0; count < 120; count++) discord.say(channel, ada, 'chatter')
    const inNewChannel = discord.mention(discord.channel(), ada, 'three').id
    const newThread = discord.world.addThread(channel, 'New').id
    discord.mention(newThread, ada, 'four')
    discord.say(dm, ada, 'five')

    const { api } = await join()
    context.expect(await discord.texts(known, 2)).toEqual(['re: zero', 're: one'])
    const replies = await Promise.all([mention, inNewChannel, newThread, dm].map((at) => discord.texts(at)))
    context.expect(replies).toEqual([['re: two'], ['re: three'], ['re: four'], ['re: five']])
    await becomes(api, 'ok')
    context.expect(model.calls).toHaveLength(6)
  })
})
