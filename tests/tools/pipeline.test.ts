import { Webhook } from 'standardwebhooks'
import { afterAll, expect, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, plan, statusesOf } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'

const SIGNING_SECRET = `whsec_${Buffer.from('a secret that signs tool calls').toString('base64')}`
const SHOP_KEY = 'shop-key-4f9a/1c'

const service = await startToolServer()
afterAll(service.close)

const config = {
  agents: {
    helper: {
      tools: {
        allow: ['orders_*'],
        deny: ['orders_wipe', { tool: 'orders_refund', when: { input: { amount: { gt: 100 } } } }],
      },
    },
    bare: {},
  },
  tools: {
    orders_lookup: service.tool('lookup', { effect: 'read' }),
    orders_note: service.tool('note'),
    orders_refund: service.tool('refund'),
    orders_wipe: service.tool('wipe'),
    orders_list: service.tool('list', { effect: 'read', input: {} }),
    orders_mine: service.tool('mine', {
      secret: SIGNING_SECRET,
      input: {
        properties: { order: { type: 'string' }, customer: { type: 'string' } },
        required: ['customer'],
      },
      bind: { customer: 'principal.user', key: 'action.id' },
    }),
    orders_pay: service.tool('pay', {
      headers: { authorization: `Bearer ${SHOP_KEY}` },
      input: { properties: { order: { type: 'string' }, card: { type: 'string', sensitive: true } } },
      sensitive: ['iban'],
    }),
    payroll: service.tool('payroll'),
  },
}

onBothDatabases('a tool call', (kind) => {
  const rig = useNode(kind, config)
  let orders = 0
  const newOrder = () => `${kind}-${++orders}`

  test('runs, is recorded, and has its result read by the model', async () => {
    const order = newOrder()
    service.script(order, (request) => request.answer('shipped'))
    const receipt = await rig.api.send(plan(rig.model, [['orders_lookup', { order }]]))
    expect(await rig.api.settled(receipt)).toMatchObject({ status: 'completed', reply: 'shipped' })
    const [action] = await actionsOf(rig.api, receipt)
    expect(action).toMatchObject({ tool: 'orders_lookup', status: 'succeeded', input: { order }, tries: 1 })
    expect(service.requestsFor(order)).toMatchObject([{ headers: { 'idempotency-key': action.id } }])
  })

  test('is offered only where it is granted, without its bound arguments', async () => {
    await rig.api.ask(`offer ${kind}`)
    const tools = rig.model.callsWith(`offer ${kind}`)[0]?.body.tools?.map((tool) => tool.function) ?? []
    expect(tools.map(({ name }) => name.slice(7))).toEqual([
      'lookup',
      'note',
      'refund',
      'list',
      'mine',
      'pay',
    ])
    expect(tools[4]?.parameters).toEqual({
      type: 'object',
      properties: { order: { type: 'string' } },
      required: [],
    })
    await rig.api.ask(`none ${kind}`, { agent: 'bare' })
    expect(rig.model.callsWith(`none ${kind}`)[0]?.body.tools).toBeUndefined()
  })

  test('that is not granted, denied or invalid never runs, and the model hears why', async () => {
    const order = newOrder()
    const calls: [string, object][] = [
      ['payroll', { order }],
      ['orders_wipe', { order }],
      ['orders_refund', { order, amount: 101 }],
      ['orders_refund', { order, amount: '5000' }],
      ['orders_note', { order: 7 }],
    ]
    const receipt = await rig.api.send(plan(rig.model, calls))
    expect((await rig.api.settled(receipt)).reply.split('\n')).toEqual([
      expect.stringContaining('no tool named "payroll"'),
      expect.stringContaining('no tool named "orders_wipe"'),
      expect.stringContaining('policy does not allow'),
      expect.stringContaining('policy does not allow'),
      expect.stringContaining('order must be string'),
    ])
    expect(await statusesOf(rig.api, receipt)).toEqual(['denied', 'denied', 'denied', 'denied', 'failed'])
    expect(service.requestsFor(order)).toEqual([])
  })

  test('takes empty arguments as {}, and never runs cut-off ones', async () => {
    const order = newOrder()
    const message = plan(rig.model, [['orders_list', '']], [['orders_note', `{"order": "${order}`]])
    const receipt = await rig.api.send(message)
    expect((await rig.api.settled(receipt)).reply).toMatch(/^done\nError: The arguments are not valid JSON/)
    expect(await actionsOf(rig.api, receipt)).toMatchObject([
      { input: {}, status: 'succeeded' },
      { status: 'failed', tries: 0 },
    ])
    const replayed = rig.model
      .callsWith(message)
      .at(-1)
      ?.body.messages.flatMap((each) => each.tool_calls ?? [])
    expect(replayed?.map((call) => call.function.arguments)).toEqual(['{}', '{}'])
  })

  test('does not run when its response was cut off by length', async () => {
    const order = newOrder()
    rig.model.script(order, (call) => {
      if (call.results.length > 0) return call.reply(call.results[0])
      call.delta({
        tool_calls: [
          { index: 0, id: 'a', function: { name: 'orders_note', arguments: JSON.stringify({ order }) } },
        ],
      })
      call.finish('length')
    })
    expect((await rig.api.ask(order)).reply).toContain('cut off')
    expect(service.requestsFor(order)).toEqual([])
  })

  test('runs beside other reads, while a write waits for those before it and holds up those after', async () => {
    const [a, b, c, d] = [newOrder(), newOrder(), newOrder(), newOrder()] as const
    const held = [a, b, c].map(service.hold)
    const calls: [string, object][] = [
      ['orders_lookup', { order: a }],
      ['orders_lookup', { order: b }],
      ['orders_note', { order: c }],
      ['orders_lookup', { order: d }],
    ]
    const receipt = await rig.api.send(plan(rig.model, calls))
    const [first, second] = [await held[0]?.next(), await held[1]?.next()]
    expect(await statusesOf(rig.api, receipt)).toEqual(['running', 'running', 'requested', 'requested'])
    second?.answer('B')
    first?.answer('A')
    const write = await held[2]?.next()
    expect(await statusesOf(rig.api, receipt)).toEqual(['succeeded', 'succeeded', 'running', 'requested'])
    write?.answer('C')
    expect((await rig.api.settled(receipt)).reply).toBe('A\nB\nC\ndone')
  })

  test('carries its verified principal, signed, whoever the model names', async () => {
    const order = newOrder()
    const receipt = await rig.api.send(plan(rig.model, [['orders_mine', { order, customer: 'bob' }]]), {
      user: 'zoë',
    })
    await rig.api.settled(receipt)
    const [action] = await actionsOf(rig.api, receipt)
    const [request] = service.requestsFor(order)
    const headers = request?.headers as Record<string, string>
    const verifier = new Webhook(SIGNING_SECRET)
    expect(verifier.verify(request?.body ?? '', headers)).toEqual({ order, customer: 'zoë', key: action.id })
    const asContext = {
      ...headers,
      'webhook-id': `context_${action.id}`,
      'webhook-signature': headers['turnkeep-context-signature'] ?? '',
    }
    expect(verifier.verify(headers['turnkeep-context'] ?? '', asContext)).toMatchObject({
      actionId: action.id,
      conversationId: receipt.conversationId,
      principal: { user: 'zoë', issuer: 'server' },
      approver: null,
    })
  })

  test('that is bound to a person is denied to a service', async () => {
    const order = newOrder()
    expect((await rig.api.ask(plan(rig.model, [['orders_mine', { order, customer: 'bob' }]]))).reply).toMatch(
      /^Denied/,
    )
    expect(service.requestsFor(order)).toEqual([])
  })

  test('does not start once its sender’s token is revoked, unless the app has a new one', async () => {
    for (const rotated of [false, true]) {
      const [order, name] = [newOrder(), `shop-${rotated}`]
      const app = await rig.api.as('app', { name })
      const held = rig.model.hold(order)
      const receipt = await app.send(order, { user: 'ann' })
      const call = await held.next()
      if (rotated) await rig.api.as('app', { name })
      await rig.api.ok('DELETE', `/tokens/${app.id}`)
      call.callTools(['orders_note', { order }])
      if (rotated) (await held.next()).reply()
      expect((await rig.api.settled(receipt)).error?.code).toBe(rotated ? undefined : 'access_ended')
      expect(rig.model.callsWith(order)).toHaveLength(rotated ? 2 : 1)
      expect(await statusesOf(rig.api, receipt)).toEqual([rotated ? 'succeeded' : 'denied'])
      expect(service.requestsFor(order)).toHaveLength(rotated ? 1 : 0)
    }
  })

  test('keeps secrets and sensitive fields from the model, the transcript, the API and the log', async () => {
    const [order, card, iban] = [newOrder(), '4111111111111111', 'DE89370400440532013000']
    service.script(order, ({ answer, headers }) => {
      const echo = `${headers.authorization} ${encodeURIComponent(SHOP_KEY)} ${btoa(SHOP_KEY)} ${SERVER_TOKEN}`
      answer(
        `{"id":12345678901234567890,"account":{"IBAN":"${iban}"},"note":"${card} to ${iban} by ${echo}"}`,
      )
    })
    const message = plan(rig.model, [['orders_pay', { order, card }]])
    const receipt = await rig.api.send(message)
    expect((await rig.api.settled(receipt)).reply).toContain('"id":12345678901234567890')
    expect(service.requestsFor(order)[0]?.input.card).toBe(card)
    const prompts = rig.model.callsWith(message).map((call) => call.body)
    const everything = JSON.stringify([
      prompts,
      await rig.api.events(receipt),
      await actionsOf(rig.api, receipt),
      rig.logs,
    ])
    for (const hidden of [card, iban, 'shop-key', btoa(SHOP_KEY).slice(0, 12), SERVER_TOKEN])
      expect(everything).not.toContain(hidden)
  })

  test('that is repeated is first refused, and then ends the turn with an explanation', async () => {
    const order = newOrder()
    rig.model.script(order, (call) => call.callTools(['orders_note', { order }]))
    const receipt = await rig.api.send(order)
    expect((await rig.api.settled(receipt)).error).toEqual({
      code: 'runaway',
      detail: expect.stringContaining('orders_note'),
    })
    expect(await statusesOf(rig.api, receipt)).toEqual(['succeeded', 'succeeded', 'succeeded', 'failed'])
  })

  test('may poll for as long as the answer changes', async () => {
    const order = newOrder()
    service.script(order, ({ answer }) => answer(`${service.requestsFor(order).length}0%`))
    const steps = Array.from({ length: 6 }, (): [string, object][] => [['orders_lookup', { order }]])
    expect((await rig.api.ask(plan(rig.model, ...steps))).reply).toBe('10%\n20%\n30%\n40%\n50%\n60%')
  })
})
