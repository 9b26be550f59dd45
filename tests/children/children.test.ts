import { afterAll, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const service = await startToolServer()
afterAll(service.close)

const tools = { allow: ['delegate', 'handoff', 'follow_up', 'note', 'ask_user'], ask: ['refund'] }
const config = {
  agents: {
    helper: { tools, delegation: { agents: ['expert'], maxDepth: 2, maxChildren: 3 } },
    expert: { instructions: 'You are the expert.' },
    hasty: { tools, delegation: { timeout: '0.3s' } },
    thrifty: {
      tools,
      budget: { tokensPerTurn: 50_000 },
      maxOutputTokens: 100,
      delegation: { agents: ['expert'] },
    },
    wary: { tools: { ...tools, deny: [{ tool: 'note', when: { surface: 'api' } }] } },
  },
  tools: { note: service.tool('note'), refund: service.tool('refund') },
  limits: { queuedMessages: 1 },
}

onBothDatabases('a child', (kind) => {
  const rig = useNode(kind, config)
  const delegating = (...inputs: object[]) =>
    plan(
      rig.model,
      inputs.map((input): [string, object] => ['delegate', input]),
    )
  const eventsOf = async (turn: { conversationId: string }, type: string) =>
    (await rig.api.events(turn)).filter((event) => event.type === type)
  const childrenOf = async (turn: { conversationId: string }) =>
    (await eventsOf(turn, 'child.started')).map(({ data }) => data)
  const repliesOf = (turn: { conversationId: string }, count: number) =>
    until(`there are ${count} replies`, async () => {
      const replies = await rig.api.replies(turn)
      return replies.length >= count && replies
    })

  test('sees only its task, runs beside its siblings, and keeps the audience', async () => {
    const held = [rig.model.hold('task a'), rig.model.hold('task b')]
    const ann = await rig.api.as('user', { user: 'ann', agents: ['helper', 'expert'] })
    const turn = await ann.send(delegating({ task: 'task a' }, { task: 'task b', agent: 'expert' }))
    const calls = await Promise.all(held.map(({ next }) => next()))
    expect(calls.map(({ body }) => body.messages.map(({ content }) => content))).toEqual([
      ['You help.', 'task a'],
      ['You are the expert.', 'task b'],
    ])
    expect(calls[0]?.body.tools?.map((tool) => tool.function.name)).toEqual(['delegate', 'note', 'refund'])
    for (const call of calls) call.reply()
    expect((await ann.settled(turn)).reply).toBe('re: task a\nre: task b')

    const [child] = await childrenOf(turn)
    const bob = await rig.api.as('user', { user: 'bob' })
    expect((await bob.request('GET', `/conversations/${child.conversationId}`)).status).toBe(404)
    expect((await ann.turn(child)).principal).toMatchObject({ user: 'ann' })
    expect((await ann.ok('GET', '/conversations')).items).toHaveLength(1)
    expect((await ann.ok('GET', `/conversations?parentId=${turn.conversationId}`)).items).toHaveLength(2)
  })

  test('is refused for an agent that the config or the sender’s token does not reach, and past the limits', async () => {
    const cy = await rig.api.as('user', { user: 'cy' })
    const { reply } = await cy.ask(delegating({ task: 'x', agent: 'hasty' }, { task: 'y', agent: 'expert' }))
    expect(reply).toMatch(/may not call an agent named "hasty".*\n.*no access to expert/)
    const wide = await rig.api.ask(delegating(...[1, 2, 3, 4].map((count) => ({ task: `wide ${count}` }))))
    expect(wide.reply.match(/may have 3 children/g)).toHaveLength(1)
    const deep = delegating({ task: delegating({ task: delegating({ task: 'too deep' }) }) })
    expect([(await rig.api.ask(deep)).reply, rig.model.callsWith('too deep')]).toEqual([
      expect.stringContaining('no further'),
      [],
    ])
  })

  test('is under the policy of the surface that the person used', async () => {
    const order = `${kind}-wary`
    expect(
      (await rig.api.ask(delegating({ task: plan(rig.model, [['note', { order }]]) }), { agent: 'wary' }))
        .reply,
    ).toMatch(/^Denied/)
    expect(service.requestsFor(order)).toEqual([])
  })

  test('gives one outcome when it fails, times out or is cancelled', async () => {
    rig.model.script('fails', (call) => call.refuse(400))
    const [held] = [rig.model.hold('is cancelled'), rig.model.hold('hangs')]
    const turns = [
      await rig.api.send(delegating({ task: 'fails' })),
      await rig.api.send(delegating({ task: 'hangs' }), { agent: 'hasty' }),
      await rig.api.send(delegating({ task: 'is cancelled' })),
    ]
    await held.next()
    await rig.api.ok('POST', `/turns/${(await childrenOf(turns[2]))[0].turnId}/cancel`)
    for (const [index, status] of ['failed', 'timeout', 'cancelled'].entries()) {
      expect((await ended(rig.api, turns[index])).reply).toMatch(/^Error: The child did not finish/)
      expect(await eventsOf(turns[index], 'child.ended')).toMatchObject([{ data: { status } }])
    }
  })

  test('is cancelled with its parent, grandchildren too, and the next turn works', async () => {
    const held = rig.model.hold('grandchild')
    const turn = await rig.api.send(delegating({ task: delegating({ task: 'grandchild' }) }), {
      thread: 'cascade',
    })
    const call = await held.next()
    await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
    call.callTools(['note', { order: `${kind}-late` }])
    const [child] = await childrenOf(turn)
    const [grandchild] = await childrenOf(child)
    expect([(await ended(rig.api, child)).status, (await ended(rig.api, grandchild)).status]).toEqual([
      'cancelled',
      'cancelled',
    ])
    expect([await statusesOf(rig.api, turn), service.requestsFor(`${kind}-late`)]).toEqual([
      ['cancelled'],
      [],
    ])
    expect((await rig.api.ask('next', { thread: 'cascade' })).reply).toBe('re: next')
  })

  test('that needs approval for step 2 asks where the person is, and does not repeat step 1', async () => {
    const order = `${kind}-steps`
    const turn = await rig.api.send(
      delegating({ task: plan(rig.model, [['note', { order }]], [['refund', { order }]]) }),
    )
    expect(await rig.api.settled(turn)).toMatchObject({ status: 'waiting', waitingFor: 'approval' })
    const approval = await approvalOf(rig.api, turn)
    const [shown] = await until('it is shown', async () =>
      ((found) => found.length > 0 && found)(await eventsOf(turn, 'approval.requested')),
    )
    expect(shown).toMatchObject({ turnId: turn.turnId, data: { approvalId: approval.id, input: { order } } })
    await decide(rig.api, approval, 'approve')
    expect((await rig.api.settled(turn)).reply).toBe('done\ndone')
    expect(service.requestsFor(order).map(({ tool }) => tool)).toEqual(['note', 'refund'])
  })

  test('that is not waited for reports as a later turn, however busy its parent is', async () => {
    const [child, busy] = [rig.model.hold('in the background'), rig.model.hold('busy')]
    const turn = await rig.api.ask(delegating({ task: 'in the background', wait: false }), {
      thread: 'later',
    })
    expect(turn.reply).toMatch(/^Started/)
    await rig.api.send('busy', { thread: 'later' })
    const blocking = await busy.next()
    await rig.api.send('fills the queue', { thread: 'later' })
    ;(await child.next()).reply('Found it.')
    await until('the result is queued', async () => (await eventsOf(turn, 'message.user')).length === 4)
    blocking.reply()
    expect((await repliesOf(turn, 4)).slice(2)).toEqual([
      're: fills the queue',
      expect.stringMatching(/in the background.*\nFound it\.$/),
    ])
  })

  test('draws on its parent’s budget', async () => {
    rig.model.script('costly', (call) => {
      call.send({
        choices: [{ delta: { content: 'ok' }, finish_reason: 'stop' }],
        usage: { prompt_tokens: 50_000, completion_tokens: 1 },
      })
      call.response.end()
    })
    expect(
      (await rig.api.ask(delegating({ task: 'costly', agent: 'expert' }), { agent: 'thrifty' })).error.code,
    ).toBe('budget_exceeded')
  })

  test('has a cousin in handoff, after which the other agent answers in the same thread', async () => {
    const turn = await rig.api.ask(
      plan(rig.model, [['handoff', { agent: 'expert', note: 'It is about VAT.' }]]),
      { thread: 'vat' },
    )
    expect((await repliesOf(turn, 2))[1]).toMatch(/helper wrote the replies so far.*\nIt is about VAT\.$/)
    expect(await eventsOf(turn, 'conversation.handoff')).toMatchObject([
      { data: { from: 'helper', to: 'expert' } },
    ])
    await rig.api.ask('and then?', { thread: 'vat' })
    expect(rig.model.callsWith('and then?')[0]?.body.messages[0]?.content).toBe('You are the expert.')
  })

  test('has a cousin in follow_up, which gives one later turn to the same principal', async () => {
    const calls: [string, object][] = ['soon', '0.3s', '1h'].map((when) => [
      'follow_up',
      { when, note: 'Check again.' },
    ])
    const receipt = await rig.api.send(plan(rig.model, calls), { user: 'dee' })
    expect((await repliesOf(receipt, 2))[1]).toMatch(/Check again\.$/)
    expect(await statusesOf(rig.api, receipt)).toEqual(['failed', 'succeeded', 'failed'])
    expect((await eventsOf(receipt, 'message.user'))[1]?.data).toMatchObject({
      sender: { user: 'dee' },
      source: 'follow-up',
    })
  })
})

onBothDatabases('a runtime with one slot', (kind) => {
  const rig = useNode(kind, { agents: { helper: { tools } }, runtime: { slots: 1 } })

  test('finishes a tree of children', async () => {
    const pair = (...tasks: string[]) =>
      plan(
        rig.model,
        tasks.map((task): [string, object] => ['delegate', { task }]),
      )
    expect((await rig.api.ask(pair(pair('a', 'b'), pair('c', 'd')))).reply).toBe('re: a\nre: b\nre: c\nre: d')
  })
})
