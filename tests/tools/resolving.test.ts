import { randomUUID } from 'node:crypto'
import { afterAll, describe, expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const shop = await startToolServer()
afterAll(shop.close)

const PUBLIC_URL = 'https://turnkeep.example'
const parts = {
  publicUrl: PUBLIC_URL,
  agents: {
    helper: { tools: { allow: ['*'] } },
    second: { tools: { allow: ['*'] } },
    careful: { tools: { ask: ['render'] } },
  },
  tools: { refund: shop.tool('refund'), render: shop.tool('render', { callbackTimeout: '0.1s' }) },
}

/** The steps of these tests, against one API and one model. */
function stepsOn(rig) {
  const refund = (order: string, to: object = {}) =>
    rig.api.send(plan(rig.model, [['refund', { order }]]), to)
  return {
    refund,
    /** A refund that gets a 502. Any later one for this order succeeds. */
    async loseRefund(to: object = {}, order: string = randomUUID()) {
      shop.script(order, (request) => request.answer('no', 502))
      const turn = await refund(order, to)
      await ended(rig.api, turn)
      shop.script(order, (request) => request.answer())
      return { order, turn, action: (await actionsOf(rig.api, turn))[0] }
    },
    resolve: ({ id }: { id: string }, outcome: string, note = '') =>
      rig.api.ok('POST', `/actions/${id}/resolution`, { outcome, note }),
    /** The messages that the model is sent for one more question. */
    async promptFor(to: object) {
      const question = `did it go through? ${randomUUID()}`
      const turn = await rig.api.ask(question, to)
      return { turn, messages: rig.model.callsWith(question)[0].raw.messages }
    },
    noticesOf: async (turn, api = rig.api) =>
      (await api.events(turn)).flatMap(({ type, data }) => (type === 'notice' ? data.text : [])),
  }
}

const CHECKED = 'The outcome of a call of refund was unknown. An operator has checked: it succeeded.'

describe.runIf(hasPostgres)('across processes', () => {
  test('a refund that is stopped, retried and then resolved as succeeded is paid once, and everyone knows', async (context) => {
    const { spawn, model } = await startCluster(context, 'postgres', parts)
    const [{ api }] = await Promise.all([spawn('gateway'), spawn('runtime')])
    const { refund, resolve, promptFor, noticesOf } = stepsOn({ api, model })
    const [order, to] = [randomUUID(), { thread: 'refund' }]
    const held = shop.hold(order)
    const first = await refund(order, to)
    await held.next()
    await api.ask('/stop', to)
    const retry = await refund(order, to)
    const approval = await approvalOf(api, retry)
    expect(approval.why).toContain('unknown')

    await resolve((await actionsOf(api, first))[0], 'succeeded', 'It is in the ledger.')
    expect(await api.ok('GET', `/approvals/${approval.id}`)).toMatchObject({
      status: 'cancelled',
      actionStatus: 'cancelled',
      reason: expect.stringContaining('succeeded'),
    })
    expect((await decide(api, approval, 'approve')).status).toBe(409)
    expect((await ended(api, retry)).reply).toMatch(/^Withdrawn: .* succeeded/)
    expect(shop.requestsFor(order)).toHaveLength(1)
    expect(JSON.stringify((await promptFor(to)).messages)).toContain(
      'succeeded. An operator has checked. Their note: It is',
    )
    expect(await noticesOf(first)).toEqual([CHECKED])

    const env = { TURNKEEP_URL: api.url, TURNKEEP_TOKEN: SERVER_TOKEN }
    const { stdout } = await run(['conversations', 'show', first.conversationId], { env })
    expect(stdout).toContain(CHECKED)
    expect(stdout).toContain('The approval was withdrawn. The same call')
  })

  test('a chat platform is told, and the card of a repeat stops saying "unknown"', async (context) => {
    const platform = await startTestChat()
    context.onTestFinished(platform.close)
    const { join, model } = await startCluster(context, 'postgres', {
      ...parts,
      surfaces: { chat: platform.config() },
    })
    const { api } = await join()
    const order = randomUUID()
    shop.script(order, (request) => request.answer('no', 502))
    const asking = () => plan(model, [['refund', { order }]])
    const first = await platform.at(api).say(asking())
    await platform.textsAt(first.address)
    const second = await platform.at(api).say(asking())
    const card = (why: RegExp) =>
      until(`the card says ${why}`, () =>
        platform.postsAt(second.address).find(({ approval }) => why.test(approval?.why)),
      )
    await card(/whose outcome is unknown/)

    await stepsOn({ api }).resolve((await api.ok('GET', '/actions?status=unknown')).items[0], 'failed')
    expect((await platform.textsAt(first.address, 2))[1]).toBe(CHECKED.replace('succeeded', 'failed'))
    expect((await card(/to have failed/)).approval.status).toBe('pending')
  })

  test('an approval that 0.1.0 requested is withdrawn too', async (context) => {
    const { join, model, sql } = await startCluster(context, 'postgres', parts)
    const { api } = await join()
    const { loseRefund, refund, resolve } = stepsOn({ api, model })
    const { order, action } = await loseRefund()
    const retry = await refund(order)
    await approvalOf(api, retry)
    await sql('update turnkeep.approvals set repeats = null')
    await resolve(action, 'succeeded')
    expect((await ended(api, retry)).reply).toMatch(/^Withdrawn/)
  })
})

onBothDatabases('resolving an unknown action', (kind) => {
  const rig = useNode(kind, parts)
  const { refund, loseRefund, resolve, promptFor, noticesOf } = stepsOn(rig)
  const newThread = () => ({ thread: randomUUID() })
  const mentions = (messages: object[]) =>
    JSON.stringify(messages).split('whose outcome was unknown').length - 1

  test('tells the model once, at the end of its prompt, and the inspector shows just that', async () => {
    const to = newThread()
    const { action, order } = await loseRefund(to)
    const before = (await promptFor(to)).messages
    await resolve(action, 'failed')
    const { turn, messages } = await promptFor(to)
    expect(messages.slice(0, before.length)).toEqual(before)
    expect(messages.at(-1).content).toContain(
      `refund({"order":"${order}"}), whose outcome was unknown, failed.`,
    )
    const later = (await promptFor(to)).messages
    expect([later.slice(0, messages.length), mentions(later)]).toEqual([messages, 1])

    const [call] = (await rig.api.ok('GET', `/turns/${turn.id}/calls`)).items
    const seen = await rig.api.ok('GET', `/turns/${turn.id}/calls/${call.id}/prompt`)
    expect(seen.messages.at(-1).text).toBe(messages.at(-1).content)
  })

  test.for(['before', 'after'])('tells the model when a compaction comes %s it', async (when) => {
    const to = newThread()
    const { action } = await loseRefund(to)
    if (when === 'before') await rig.api.ask('/compact', to)
    await resolve(action, 'succeeded')
    if (when === 'after') await rig.api.ask('/compact', to)
    expect(mentions((await promptFor(to)).messages)).toBe(1)
    await rig.api.ask('/compact', to)
    expect(mentions(rig.model.calls.at(-1).raw.messages)).toBe(1)
  })

  test('tells a running turn before its next step, and no model after /new', async () => {
    const to = newThread()
    const [first, second] = [await loseRefund(to), await loseRefund(to)]
    const held = rig.model.hold(to.thread)
    const turn = await rig.api.send(to.thread, to)
    const thinking = await held.next()
    await resolve(first.action, 'succeeded')
    thinking.callTools(['state_set', { key: 'a', value: 'b' }])
    const next = await held.next()
    expect([mentions(next.raw.messages.slice(0, -1)), mentions(next.raw.messages)]).toEqual([0, 1])
    next.reply()
    await ended(rig.api, turn)

    await resolve(second.action, 'succeeded')
    await rig.api.ask('/new', to)
    expect(mentions((await promptFor(to)).messages)).toBe(0)
  })

  test('by a late callback gives the model the result, and a user only the outcome', async () => {
    const [order, to] = [randomUUID(), newThread()]
    const api = await rig.api.as('user', { user: 'ann' })
    shop.script(order, (request) => request.answer('', 202))
    const turn = await api.send(plan(rig.model, [['render', { order }]]), to)
    await ended(api, turn)
    const url = String(shop.requestsFor(order)[0].headers['turnkeep-callback-url'])
    await fetch(url.replace(PUBLIC_URL, api.url), { method: 'POST', body: `Receipt R-7 for ${url}` })

    expect(await noticesOf(turn, api)).toEqual([
      'The outcome of a call of render was unknown. Its result has come: it succeeded.',
    ])
    expect(JSON.stringify(await api.events(turn))).not.toContain('R-7')
    const { messages } = await stepsOn({ ...rig, api }).promptFor(to)
    expect(messages.at(-1).content).toMatch(/Its result came late: Receipt R-7 for \S+\/\[redacted\]/)
  })

  test('leaves nothing of an operator who is erased', async () => {
    const { action, turn } = await loseRefund()
    const api = await rig.api.as('operator', { user: 'ottilie' })
    await stepsOn({ api }).resolve(action, 'succeeded', 'Ottilie phoned the bank.')
    const transcript = async () => JSON.stringify(await rig.api.events(turn))
    expect(await transcript()).toContain('Ottilie phoned')
    const [{ id }] = (await rig.api.ok('GET', '/people?user=ottilie')).items
    await rig.api.ok('POST', `/people/${id}/erase`, {})
    expect(await transcript()).not.toMatch(/ottilie/i)
  })

  test('of a grandchild reaches the conversation at the top', async () => {
    const [order, to] = [randomUUID(), newThread()]
    shop.script(order, (request) => request.answer('no', 502))
    const task = plan(rig.model, [['delegate', { task: plan(rig.model, [['refund', { order }]]) }]])
    const turn = await rig.api.send(plan(rig.model, [['delegate', { task }]]), to)
    expect((await ended(rig.api, turn)).reply).toContain('unknown')
    await resolve({ id: shop.requestsFor(order)[0].headers['idempotency-key'] }, 'succeeded')
    await until('the top is told', async () => (await noticesOf(turn)).includes(CHECKED))
    expect((await promptFor(to)).messages.at(-1).content).toContain(
      `delegated as "${task}", a call of refund, whose outcome was unknown, succeeded.`,
    )
  })

  test('as succeeded withdraws a repeat in another conversation, which learns nothing else', async () => {
    const { order, action } = await loseRefund()
    const retry = await refund(order, { user: 'bob' })
    await approvalOf(rig.api, retry)
    await resolve(action, 'succeeded', 'Paid to IBAN 99.')
    expect((await ended(rig.api, retry)).reply).toMatch(/^Withdrawn/)
    expect(JSON.stringify(await rig.api.events(retry))).not.toContain('IBAN')
    expect(shop.requestsFor(order)).toHaveLength(1)
  })

  test.for(['its own', 'another'])(
    'as succeeded stops an approved repeat in %s conversation',
    async (which) => {
      const to = { ...newThread(), agent: 'second' }
      const { order, action } = await loseRefund(which === 'another' ? {} : to)
      const retry = await refund(order, to)
      const approval = await approvalOf(rig.api, retry)
      await rig.api.ok('POST', '/agents/second/pause', {})
      expect((await decide(rig.api, approval, 'approve')).status).toBe(200)
      await resolve(action, 'succeeded')
      await rig.api.ok('POST', '/agents/second/resume', {})
      await ended(rig.api, retry)
      expect([await statusesOf(rig.api, retry), shop.requestsFor(order).length]).toEqual([['cancelled'], 1])
    },
  )

  test('as failed, and then as succeeded by its late result, withdraws a repeat that a rule held back', async () => {
    const [order, to] = [randomUUID(), { ...newThread(), agent: 'careful' }]
    const render = () => rig.api.send(plan(rig.model, [['render', { order }]]), to)
    shop.script(order, (request) => request.answer('', 202))
    const first = await render()
    await decide(rig.api, await approvalOf(rig.api, first), 'approve')
    await ended(rig.api, first)
    await resolve((await actionsOf(rig.api, first))[0], 'failed')
    const retry = await render()
    const approval = await approvalOf(rig.api, retry)

    const url = String(shop.requestsFor(order)[0].headers['turnkeep-callback-url'])
    await fetch(url.replace(PUBLIC_URL, rig.api.url), { method: 'POST', body: 'Done.' })
    await decide(rig.api, approval, 'approve')
    await ended(rig.api, retry)
    expect([await statusesOf(rig.api, retry), shop.requestsFor(order).length]).toEqual([['cancelled'], 1])
  })

  test('of a child as succeeded holds back the repeat by the next child, which nobody has told', async () => {
    const [order, to] = [randomUUID(), newThread()]
    const delegate = (task: string) => rig.api.send(plan(rig.model, [['delegate', { task }]]), to)
    shop.script(order, (request) => request.answer('no', 502))
    await ended(rig.api, await delegate(plan(rig.model, [['refund', { order }]])))
    const held = rig.model.hold(to.thread)
    const retry = await delegate(to.thread)
    const thinking = await held.next()
    const id = shop.requestsFor(order)[0].headers['idempotency-key']
    await resolve({ id }, 'succeeded')
    thinking.callTools(['refund', { order }])

    const approval = await until('the repeat has run or waits', async () => {
      const { items } = await rig.api.ok('GET', '/approvals?status=pending')
      return shop.requestsFor(order)[1] ?? items.find(({ input }) => input.order === order)
    })
    expect(approval.why).toBe(
      `It would repeat action ${id}, which succeeded after it was reported as unknown.`,
    )
    await rig.api.ok('POST', `/turns/${retry.turnId}/cancel`)
  })

  test('as failed leaves the repeat to its approver, and names the call that is still unknown', async () => {
    const to = newThread()
    const { order, action: older } = await loseRefund(to)
    shop.script(order, (request) => request.answer('no', 502))
    const second = await refund(order, to)
    await decide(rig.api, await approvalOf(rig.api, second), 'approve')
    await ended(rig.api, second)
    shop.script(order, (request) => request.answer())
    const third = await refund(order, to)
    await approvalOf(rig.api, third)

    await resolve((await actionsOf(rig.api, second))[0], 'failed')
    expect((await approvalOf(rig.api, third)).why).toBe(
      `It would repeat action ${older.id}, whose outcome is unknown.`,
    )
    await resolve(older, 'failed')
    const approval = await approvalOf(rig.api, third)
    expect(approval.why).toBe(`It would repeat action ${older.id}, which has turned out to have failed.`)
    expect(shop.requestsFor(order)).toHaveLength(2)
    await decide(rig.api, approval, 'approve')
    expect((await ended(rig.api, third)).reply).toBe('done')
  })
})
