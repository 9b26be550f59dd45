import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

async function setUp(context, rule: object, settings: object = {}) {
  const [platform, tools] = [await startTestChat(), await startToolServer()]
  context.onTestFinished(() => Promise.all([platform.close(), tools.close()]))
  platform.groups.managers = ['grace', 'margaret']
  const cluster = await startCluster(context, 'postgres', {
    agents: { helper: { tools: { allow: ['delegate'], ask: [{ tool: 'refund', ...rule }] } } },
    tools: { refund: tools.tool('refund') },
    surfaces: { chat: platform.config(settings) },
  })
  cluster.model.otherwise((call) => {
    const [order] = call.unanswered
    if (call.results.length > 0) call.reply(call.results[0])
    else if (order === 'by a child') call.callTools(['delegate', { task: 'c1' }])
    else call.callTools(['refund', { order }])
  })
  const cardAt = (address: string, status = 'pending') =>
    until(`a card at ${address} is ${status}`, () =>
      platform.postsAt(address).find(({ approval }) => approval?.status === status),
    )
  return { platform, tools, cluster, cardAt, node: await cluster.join() }
}

describe.runIf(hasPostgres)('an approval’s card', () => {
  test('obeys the approvers, works after a restart and for weeks, and runs the call once', async (context) => {
    const rule = { approvers: ['group:module:chat/managers'] }
    const { platform, tools, cluster, cardAt, node } = await setUp(context, rule)
    const { address } = await platform.at(node.api).say('o1')
    const { approval } = await cardAt(address)
    expect(approval).toMatchObject({ tool: 'refund', input: { order: 'o1' } })
    await until('its receipt is in', async () => (await node.api.ok('GET', '/deliveries')).items[0].endedAt)
    await node.stop()
    await cluster.sql(`update turnkeep.deliveries set ended_at = ended_at - interval '40 days'`)

    const { api } = await cluster.join()
    const press = (decision: string, user: string) => platform.at(api).press(approval.id, decision, { user })
    expect(await press('approve', 'ada')).toBe('This approval is for group:module:chat/managers to decide.')
    expect((await api.ok('GET', '/audit')).items[0]).toMatchObject({
      what: 'approval.refused',
      actor: { user: 'ada' },
    })
    expect(tools.requestsFor('o1')).toEqual([])
    expect([await press('approve', 'grace'), await press('approve', 'grace')]).toEqual([undefined, undefined])
    expect(await press('deny', 'margaret')).toMatch(/approved/)
    expect((await cardAt(address, 'approved')).approval.decidedBy).toMatchObject({ user: 'grace' })
    expect((await platform.textsAt(address, 2))[1]).toContain('done')
    expect(tools.requestsFor('o1')).toHaveLength(1)
  })

  test('with no approvers named, is for nobody in the chat, and updates when decided elsewhere', async (context) => {
    const { platform, cardAt, node } = await setUp(context, {})
    const { address } = await platform.at(node.api).say('by a child')
    const { approval } = await cardAt(address)
    expect(approval.input).toEqual({ order: 'c1' })
    expect(await platform.at(node.api).press(approval.id, 'approve')).toMatch(
      /for admin or operator to decide/,
    )
    await node.api.ok('POST', `/approvals/${approval.id}/decision`, { decision: 'deny' })
    await cardAt(address, 'denied')
  })

  test('that was up while it counted as a dead letter loses its buttons on a retry', async (context) => {
    const { platform, cardAt, node } = await setUp(context, {}, { delivery: { tries: 1 } })
    const mend = platform.fault(
      ({ method, post }) => method === 'send' && post.approval && { status: 502, afterEffect: true },
    )
    const { address } = await platform.at(node.api).say('o3')
    const { approval } = await cardAt(address)
    const dead = await until(
      'it is a dead letter',
      async () => (await node.api.ok('GET', '/deliveries?status=dead')).items[0],
    )
    mend()
    await node.api.ok('POST', `/approvals/${approval.id}/decision`, { decision: 'deny' })
    await platform.textsAt(address, 2)
    await node.api.ok('POST', `/deliveries/${dead.id}/retry`)
    await cardAt(address, 'denied')
    expect(platform.postsAt(address)).toHaveLength(2)
  })

  test('from a DM reaches a channel and each approver’s DM, with a reminder', async (context) => {
    const { platform, cardAt, node } = await setUp(
      context,
      {},
      { operators: { groups: ['managers'] }, approvals: { channel: 'desk', dm: true, remindAfter: '0.1s' } },
    )
    await platform.at(node.api).say('o2', { channel: 'D-ada' })
    const { approval } = await cardAt('D-ada')
    for (const address of ['desk', '@grace', '@margaret']) {
      await cardAt(address)
      expect((await platform.textsAt(address, 2))[1]).toMatch(/^Reminder: helper’s call of `refund`/)
    }
    const inDm = { user: 'grace', channel: 'D-grace' }
    expect(await platform.at(node.api).press(approval.id, 'approve', inDm)).toBeUndefined()
    for (const address of ['D-ada', 'desk', '@grace', '@margaret']) await cardAt(address, 'approved')
  })
})
