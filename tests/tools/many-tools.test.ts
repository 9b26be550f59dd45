/** Agents with more tools than a request can declare. */
import { afterAll, describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import type { ModelCall } from '../rig/model-server.ts'
import { actionsOf, approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { providerTypes, strict } from '../rig/strict-providers.ts'
import { startStrictServer } from '../rig/strict-server.ts'
import { startToolServer } from '../rig/tool-server.ts'

const service = await startToolServer()
afterAll(service.close)

const numbered = (prefix: string, count: number, settings = {}) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`${prefix}_${n}`, service.tool('any', settings)]),
  )

const properties = {
  order: { type: 'string' },
  card: { type: 'string', sensitive: true },
  n: { type: 'integer' },
}
const tools = {
  ...numbered('crm', 137),
  ...numbered('wordy', 10, { description: 'Says a lot. '.repeat(150) }),
  shop_refund: service.tool('refund', {
    description: 'Give money back.',
    input: { type: 'object', properties },
  }),
  shop_close: service.tool('close', { description: 'Give the keys back.' }),
  shop_purge: service.tool('purge', { description: 'Give everything back.' }),
  vault_open: service.tool('vault', { description: 'Give the gold back.' }),
}
const policy = {
  allow: ['crm_*', 'shop_*', 'memory_*', { tool: 'vault_open', when: { sender: ['admin'] } }],
  ask: ['shop_close'],
  deny: ['shop_purge', { tool: 'shop_refund', when: { input: { order: 'locked' } } }],
}
const wordy = { allow: ['wordy_*'] }

const search = (query: string) => [['tool_search', { query }]]
const through = (name: string, input: object) => [['tool_call', { name, input }]]
const declared = ({ raw }: ModelCall) => raw.tools.map((tool) => tool.function.name)

describe('on one node', () => {
  const rig = useNode(eitherDatabase, {
    tools,
    provider: { retries: 0, models: { small: { contextWindow: 8000 } } },
    agents: {
      helper: { tools: policy },
      asking: { tools: { ask: ['*'], deny: ['*_search'] } },
      roomy: { tools: wordy },
      falling: { tools: wordy, fallbacks: ['local/small'] },
      learning: { tools: wordy, model: 'local/unknown' },
    },
  })

  test('the model finds a tool and calls it, and each request only adds to the one before', async () => {
    const message = plan(rig.model, search('refunding money'), through('shop_refund', { order: 'M-1' }))
    const receipt = await rig.api.send(message)
    const { reply } = await rig.api.settled(receipt)
    expect(JSON.parse(reply.split('\n')[0])).toMatchObject({ name: 'shop_refund', input: { properties } })
    expect(service.requestsFor('M-1')).toMatchObject([{ tool: 'refund' }])
    const actions = await actionsOf(rig.api, receipt)
    expect(actions.map(({ tool }) => tool).sort()).toEqual(['shop_refund', 'tool_search'])

    await rig.api.ask('thanks', { conversationId: receipt.conversationId })
    const calls = [...rig.model.callsWith(message), ...rig.model.callsWith('thanks')]
    const last = calls.at(-1).raw
    expect(calls.map(declared)).toEqual(Array(4).fill(['tool_search', 'tool_call']))
    for (const { raw } of calls) expect(last.messages.slice(0, raw.messages.length)).toEqual(raw.messages)
    expect(last.messages[0].content).toMatch(/^You help\.\n\n.*crm_136.*shop_refund/s)
    expect(last.messages.findLast((each) => each.tool_calls).tool_calls[0].function).toEqual({
      name: 'tool_call',
      arguments: '{"name":"shop_refund","input":{"order":"M-1"}}',
    })
  })

  test('a tool that is not granted to this sender is not listed, found or run', async () => {
    const steps = [
      search('give back'),
      search('vault_open shop_purge'),
      through('vault_open', { order: 'V-1' }),
    ]
    expect((await rig.api.ask(plan(rig.model, ...steps))).reply).toContain('Give the gold back.')
    const message = plan(rig.model, ...steps.slice(0, 2), through('vault_open', { order: 'V-2' }))
    const { reply } = await rig.api.ask(message, { user: 'ada' })
    expect(reply).toContain('shop_close')
    expect(reply).not.toMatch(/gold|purge/)
    expect(reply).toContain('You have no tool named "vault_open". Find your tools with tool_search.')
    expect(JSON.stringify(rig.model.callsWith(message)[0].raw)).not.toMatch(/vault|purge/)
    expect([service.requestsFor('V-1').length, service.requestsFor('V-2').length]).toEqual([1, 0])
  })

  test('rules and approvals see the real tool and its arguments', async () => {
    const steps = [through('shop_refund', { order: 'locked' }), through('shop_close', { order: 'C-1' })]
    const receipt = await rig.api.send(plan(rig.model, ...steps))
    const approval = await approvalOf(rig.api, receipt)
    expect(approval).toMatchObject({ tool: 'shop_close', input: { order: 'C-1' } })
    await decide(rig.api, approval, 'approve')
    expect((await ended(rig.api, receipt)).reply).toMatch(/^Denied: The policy does not allow.*\ndone$/)
  })

  test('no wildcard asks for a search or denies it', async () => {
    expect((await rig.api.ask(plan(rig.model, search('gold')), { agent: 'asking' })).reply).toContain(
      'vault_open',
    )
  })

  test('arguments are read by the real schema, and its sensitive fields are masked', async () => {
    const input = '{"name":"shop_refund","input":{"order":"S-1","card":"4111-9999","n":12345678901234567891}}'
    const steps = [
      [['tool_call', input]],
      through('shop_refund', { order: 'S-2', n: '7' }),
      [['tool_call', { name: 'shop_refund', card: '4111-9999' }]],
      through('shop_close', {}),
    ]
    const { reply } = await rig.api.ask(plan(rig.model, ...steps))
    expect(service.requestsFor('S-1')[0].body).toMatch(/"n":12345678901234567891[,}]/)
    expect(service.requestsFor('S-1')[0].input.card).toBe('4111-9999')
    expect(service.requestsFor('S-2')[0].input.n).toBe(7)
    expect(reply).toMatch(/tool_call takes only.*\n.*order.*tool_search gives the schema/)
    expect(JSON.stringify(rig.model.calls.at(-1).raw)).not.toContain('4111-9999')
  })

  test('a call by the tool’s own name works, and counts as a repeat of one through tool_call', async () => {
    const [direct, indirect] = [[['crm_1', { order: 'R-1' }]], through('crm_1', { order: 'R-1' })]
    const turn = await rig.api.ask(plan(rig.model, direct, indirect, direct, indirect, direct))
    expect(turn.error).toEqual({ code: 'runaway', detail: expect.stringContaining('crm_1') })
    expect(service.requestsFor('R-1')).toHaveLength(3)
  })

  test('a memory that was written and found through tool_call is forgotten', async () => {
    const steps = [
      through('memory_write', { text: 'The code is mango.' }),
      through('memory_search', { query: 'code' }),
    ]
    const { conversationId } = await rig.api.ask(plan(rig.model, ...steps))
    const [{ id }] = (await rig.api.ok('GET', '/agents/helper/memories')).items
    await rig.api.ok('DELETE', `/agents/helper/memories/${id}`)
    await rig.api.ask('and now?', { conversationId })
    const { messages } = rig.model.calls.at(-1).raw
    const traffic = JSON.stringify(messages.filter(({ role, tool_calls }) => role === 'tool' || tool_calls))
    expect(traffic).toContain('memory_write')
    expect(traffic).not.toContain('mango')
  })

  test('tools that fit the agent’s own window but not its fallback’s are searched for', async () => {
    await rig.api.ask('roomy', { agent: 'roomy' })
    await rig.api.ask('falling', { agent: 'falling' })
    expect(declared(rig.model.callsWith('roomy')[0])).toHaveLength(10)
    expect(declared(rig.model.callsWith('falling')[0])).toEqual(['tool_search', 'tool_call'])
  })

  test('a window that turns out too small for the tools costs one request, and no turn', async () => {
    const message = "This model's maximum context length is 4096 tokens. However, you requested 7000 tokens."
    rig.model.script('learn', (call) =>
      call.raw.tools.length > 2
        ? call.refuse(400, { message, code: 'context_length_exceeded' })
        : call.reply(),
    )
    for (const _ of [1, 2])
      expect((await rig.api.ask('learn', { agent: 'learning' })).reply).toBe('re: learn')
    expect(rig.model.callsWith('learn').map((call) => declared(call).length)).toEqual([10, 2, 2])
  })
})

test('a running turn no longer finds what a reload has taken from it', async (context) => {
  const cluster = await startCluster(context, eitherDatabase, {
    tools,
    agents: { helper: { tools: policy } },
  })
  const node = await cluster.join()
  const held = cluster.model.hold('look')
  await node.api.send('look')
  const first = await held.next()
  await node.reload(cluster.edition({ agents: { helper: { tools: { ...policy, deny: ['shop_refund'] } } } }))
  first.callTools(...search('give back'))
  const second = await held.next()
  expect(second.results[0]).toContain('shop_close')
  expect(second.results[0]).not.toMatch(/shop_refund|shop_purge/)
  second.reply()
})

test('under a higher limit all are declared, and a source’s own tool_call is an ordinary tool', async (context) => {
  const cluster = await startCluster(context, eitherDatabase, {
    tools: { ...tools, tool_call: service.tool('own') },
    builtin: { toolSearch: { maxTools: 200 } },
    agents: { helper: { tools: { allow: ['crm_*', 'tool_call'] } } },
  })
  const { api } = await cluster.join()
  await api.ask(plan(cluster.model, [['tool_call', { order: 'O-1' }]]))
  expect(declared(cluster.model.calls[0])).toHaveLength(138)
  expect(service.requestsFor('O-1')).toMatchObject([{ tool: 'own' }])
})

test('each provider takes a search and a call through tool_call, with its reasoning sent back', async (context) => {
  const server = await startStrictServer()
  context.onTestFinished(server.close)
  const agents = Object.fromEntries(
    providerTypes.map((type) => [type, { model: `${type}/${strict[type].model}`, tools: policy }]),
  )
  const { api } = await (
    await startCluster(context, eitherDatabase, { tools, agents, providers: server.providers() })
  ).join()
  server.fallback((call) => {
    const steps = [search('money'), through('shop_refund', { order: call.type })]
    const calls = steps[call.transcript.filter(({ role }) => role === 'tool').length]
    call.answer({ reasoning: 'Hm.', ...(calls ? { calls } : { text: call.results.join() }) })
  })
  for (const agent of providerTypes) {
    expect((await api.ask('refund', { agent })).reply).toContain('done')
    expect(service.requestsFor(agent)).toHaveLength(1)
    if (agent !== 'openai-compatible') expect(server.calls.at(-1).replayed).toBe(2)
  }
  expect(server.objections).toEqual([])
})
