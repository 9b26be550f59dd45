import { describe, expect, test } from 'vitest'
import { BOT } from '../rig/slack-workspace.ts'
import { signedBySlack } from '../rig/strict-slack.ts'
import { until } from '../rig/until.ts'
import { ownSlack, shows, turnsOf, untilHealth, useSlack } from './rig.ts'

describe.concurrent('health', () => {
  test.for([
    ['botToken', /auth\.test: invalid_auth\. Set botToken to the Bot User OAuth Token/],
    ['appToken', /invalid_auth\. Set appToken to an App-Level Token/],
  ] as const)('a bad %s is reported with its fix, while the rest runs on', async ([key, fix], context) => {
    const { slack, cluster } = await ownSlack(context)
    const token = slack.tokens[key]
    slack.tokens[key] = 'another'
    const { api, logs } = await cluster.join()
    await untilHealth(api, 'down', fix)
    expect((await api.ask('hello')).reply).toBe('re: hello')
    expect(logs.join()).not.toContain(token)

    slack.tokens[key] = token
    await untilHealth(api, 'ok')
    await shows(slack, await slack.mention('mended'), 're: mended')
  })

  test.for([
    ['chat:write', 'degraded'],
    ['reactions:write', 'ok'],
  ])('without %s it is %s, and names the scope and the fix', async ([scope, status], context) => {
    const { slack, cluster } = await ownSlack(context)
    slack.scopes = slack.scopes.filter((granted) => granted !== scope)
    const { detail } = await untilHealth((await cluster.join()).api, status, /lacks/)
    expect(detail).toMatch(new RegExp(`lacks ${scope} \\([^)]+\\)\\. .*reinstall`))
  })

  test('a listed channel that the bot is not in is reported', async (context) => {
    const { slack, cluster } = await ownSlack(context)
    slack.fail('conversations.history', { error: 'not_in_channel' })
    const { detail } = await untilHealth((await cluster.join()).api, 'degraded', /not_in_channel/)
    expect(detail).toMatch(/C1.*\/invite/)
  })

  test('while every new socket is refused it backs off and says so, and then fetches the gap', async (context) => {
    const { slack, join } = await ownSlack(context)
    const { api } = await join()
    const mend = slack.fail('apps.connections.open', { status: 503 })
    slack.dropSockets()
    await untilHealth(api, 'down', /503/)
    const missed = slack.write(`<@${BOT.user}> anyone?`)
    await until('it has tried thrice', () => slack.callsOf('apps.connections.open').length >= 4)
    mend()
    const [, first, second, third] = slack.callsOf('apps.connections.open').map(({ at }) => at)
    expect(second - first).toBeGreaterThanOrEqual(990)
    expect(third - second).toBeGreaterThanOrEqual(1990)
    await shows(slack, missed, 're: anyone?')
    await untilHealth(api, 'ok')
  })

  test('a socket outlives frames that make no sense, and is replaced when Slack asks', async (context) => {
    const { slack, join } = await ownSlack(context)
    await join()
    const [socket] = slack.sockets
    for (const frame of ['null', '{', '{"type":"events_api"}', '{"type":"interactive","payload":7}'])
      socket.send(frame)
    await shows(slack, await slack.mention('still there?'), 're: still there?')
    expect(slack.sockets).toEqual([socket])

    socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }))
    await until('there is one new socket', () => slack.sockets.length === 1 && slack.sockets[0] !== socket)
    await shows(slack, await slack.mention('and now?'), 're: and now?')
  })

  test('an envelope that could not be stored is not acknowledged', async (context) => {
    const { slack, join } = await ownSlack(context, { operators: { groups: ['S1'] } })
    slack.groups.S1 = []
    const { logs } = await join()
    const mend = slack.fail('usergroups.users.list', { status: 500 })
    const post = slack.write(`<@${BOT.user}> later`)
    const id = slack.push('events_api', slack.eventOf(post))
    await until('it is refused', () => logs.some((line) => line.includes('was not acknowledged')))
    mend()
    await slack.deliver(post, 'message', 1)
    await shows(slack, post, 're: later')
    expect(slack.acks.has(id)).toBe(false)
  })
})

describe('the Events API', () => {
  const { slack, rig } = useSlack({ mode: 'events', operators: { groups: ['S1'] } })
  const post = (body: string, headers: object = signedBySlack(body)) =>
    fetch(slack.requestUrl, {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json', ...headers },
    })

  test('is degraded by a signature that does not fit, but only until one has fitted', async () => {
    const misfit = () => post('null', signedBySlack('null', { secret: 'another' }))
    await untilHealth(rig.api, 'ok', /^$/)
    await misfit()
    await untilHealth(rig.api, 'degraded', /set signingSecret to the Signing Secret/)
    await post('null', signedBySlack('null', { at: Date.now() - 400_000 }))
    await untilHealth(rig.api, 'degraded', /clock/)
    await post('null')
    await untilHealth(rig.api, 'ok', /^$/)
    await misfit()
    await untilHealth(rig.api, 'ok', /signingSecret/)
  })

  test('echoes a signed challenge', async () => {
    const answer = await post('{"type":"url_verification","challenge":"é🙂"}')
    expect(await answer.json()).toEqual({ challenge: 'é🙂' })
  })

  test('refuses what is unsigned, signed with another secret, stale or changed', async () => {
    const body = JSON.stringify(slack.eventOf(slack.write('unsigned', { channel: 'DUEVE' })))
    const wrong = [
      {},
      signedBySlack(body, { secret: 'another' }),
      signedBySlack(body, { at: Date.now() - 400_000 }),
      signedBySlack(body, { at: Date.now() + 400_000 }),
      signedBySlack(`${body} `),
    ]
    for (const headers of wrong) expect((await post(body, headers)).status).toBe(401)
    expect(await turnsOf(rig.api)).toEqual([])
    await until('it is logged', () => rig.logs.some((line) => line.includes('Check signingSecret')))
  })

  test('acknowledges what it has no use for, and refuses what is not JSON', async () => {
    for (const body of ['null', '{"type":"app_rate_limited"}', '{"event":{"type":"message"}}'])
      expect((await post(body)).status).toBe(200)
    expect((await post('{')).status).toBe(400)
  })

  test('acknowledges a message only once it is stored', async () => {
    slack.groups.S1 = []
    const mend = slack.fail('usergroups.users.list', { status: 500 })
    const message = slack.write(`<@${BOT.user}> stored?`)
    await expect(slack.deliver(message)).rejects.toThrow('HTTP 503')
    mend()
    await slack.deliver(message, 'message', 1)
    expect(await turnsOf(rig.api)).toHaveLength(1)
    await shows(slack, message, 're: stored?')
  })
})
