import { afterAll, describe, expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const [tools, chat] = [await startToolServer(), await startTestChat()]
afterAll(tools.close)
afterAll(chat.close)

describe('disabling a person', () => {
  const rig = useNode(eitherDatabase, {
    agents: { helper: { tools: { allow: ['follow_up'], ask: [{ tool: 'refund', always: true }] } } },
    tools: { refund: tools.tool('refund') },
    surfaces: { chat: chat.config({ operators: { users: ['olga'] } }) },
  })
  const idOf = async (user: string) => (await rig.api.ok('GET', `/people?user=${user}`)).items[0].id
  const disable = async (user: string) => rig.api.ok('POST', `/people/${await idOf(user)}/disable`)
  const refund = (order: string) => plan(rig.model, [['refund', { order }]])

  test('revokes their tokens, sessions and grants, pauses their schedules and cancels their turns', async () => {
    const { api } = rig
    const [eve, kim] = [await api.as('operator', { user: 'eve' }), await api.as('operator', { user: 'kim' })]
    const signedIn = await fetch(`${api.url}/api/v1/session`, {
      method: 'POST',
      headers: { origin: api.url, 'content-type': 'application/json' },
      body: JSON.stringify({ token: eve.token }),
    })
    const cookie = signedIn.headers.get('set-cookie').split(';')[0]
    const byCookie = async () => (await fetch(`${api.url}/api/v1/me`, { headers: { cookie } })).status
    expect(await byCookie()).toBe(200)
    for (const [order, asker, approver] of [
      ['for her', eve, kim],
      ['from her', kim, eve],
      ['not hers', kim, kim],
    ]) {
      const turn = await asker.send(refund(order))
      await decide(approver, await approvalOf(api, turn), 'approve', { always: true })
      await ended(api, turn)
    }
    const nightly = { agent: 'helper', prompt: 'Tidy up.', every: '30d' }
    const schedules = [
      await eve.ok('POST', '/schedules', nightly),
      await kim.ok('POST', '/schedules', nightly),
    ]
    const waiting = await eve.send(refund('never'), { thread: 'open' })
    await approvalOf(api, waiting)
    const queued = await eve.send('behind it', { thread: 'open' })

    const env = { TURNKEEP_URL: api.url, TURNKEEP_TOKEN: SERVER_TOKEN }
    expect((await run(['people', 'disable', await idOf('eve')], { env })).stdout).toMatch(/^Disabled/)
    expect([(await eve.request('GET', '/me')).status, await byCookie()]).toEqual([401, 401])
    expect((await api.ok('GET', '/grants')).items.map(({ input }) => input.order)).toEqual(['not hers'])
    const statuses = await Promise.all(
      schedules.map(async ({ id }) => (await api.ok('GET', `/schedules/${id}`)).status),
    )
    expect(statuses).toEqual(['paused', 'active'])
    expect([(await api.turn(waiting)).status, (await api.turn(queued)).status]).toEqual([
      'cancelled',
      'cancelled',
    ])
    expect(rig.model.callsWith('behind it')).toEqual([])
    expect((await api.request('POST', '/tokens', { name: 'new', role: 'user', user: 'eve' })).status).toBe(
      403,
    )

    expect((await run(['people', 'enable', await idOf('eve')], { env })).stdout).toMatch(/^Enabled/)
    expect((await eve.request('GET', '/me')).status).toBe(401)
    expect((await (await api.as('user', { user: 'eve' })).ask('back')).reply).toBe('re: back')
  })

  test('refuses an application that speaks for them', async () => {
    const app = await rig.api.as('app')
    await app.ask('hello', { user: 'fay' })
    await disable('fay')
    const refused = await app.request('POST', '/messages', { text: 'again', thread: 'new', user: 'fay' })
    expect(refused).toMatchObject({ status: 403, body: { detail: expect.stringContaining('disabled') } })
    const completion = await fetch(`${app.url}/v1/chat/completions`, {
      method: 'POST',
      headers: app.headers,
      body: JSON.stringify({ model: 'helper', user: 'fay', messages: [{ role: 'user', content: 'again' }] }),
    })
    expect(completion.status).toBe(403)
    expect((await app.ask('hello', { user: 'gus' })).status).toBe('completed')
  })

  test('refuses their messages, commands and buttons on a chat surface', async () => {
    const platform = chat.at(rig.api)
    await chat.textsAt((await platform.say('hello', { user: 'olga' })).address)
    const approval = await approvalOf(rig.api, await rig.api.send(refund('pressed')))
    await disable('olga')
    expect(await chat.textsAt((await platform.say('and now', { user: 'olga' })).address)).toEqual([
      expect.stringContaining('disabled'),
    ])
    expect(await platform.command('status', { user: 'olga' })).toContain('disabled')
    expect(await platform.press(approval.id, 'approve', { user: 'olga' })).toContain('disabled')
    expect((await rig.api.ok('GET', `/approvals/${approval.id}`)).status).toBe('pending')
  })

  test('cancels a follow-up of theirs when it falls due', async () => {
    const later = plan(rig.model, [['follow_up', { when: '3s', note: 'remind hal' }]])
    const { conversationId } = await rig.api.ask(later, { user: 'hal' })
    await disable('hal')
    const types = async () => (await rig.api.events({ conversationId })).map(({ type }) => type)
    await until('it is cancelled', async () => (await types()).at(-1) === 'turn.cancelled')
    expect((await types()).slice(-3)).toEqual(['turn.completed', 'message.user', 'turn.cancelled'])
  })

  test('is refused to an admin who would lock themselves out', async () => {
    const ida = await rig.api.as('admin', { user: 'ida' })
    for (const verb of ['disable', 'erase'])
      expect((await ida.request('POST', `/people/${await idOf('ida')}/${verb}`)).status).toBe(409)
  })
})
