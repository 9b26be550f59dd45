/** A turn does only what its own authority allows, and only for as long as that authority stands. */
import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { openSocket } from '../rig/socket.ts'
import { openStream } from '../rig/stream.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

async function start(context) {
  const tools = await startToolServer()
  context.onTestFinished(tools.close)
  const allow = ['note', 'follow_up', 'handoff', 'ask_user', 'delegate', 'schedule_create']
  const helper = {
    tools: { allow, ask: [{ tool: 'refund', approvers: ['requester'] }] },
    delegation: { agents: ['other'] },
  }
  const cluster = await startCluster(context, 'postgres', {
    agents: { helper, other: {} },
    tools: { note: tools.tool('note'), refund: tools.tool('refund') },
  })
  const node = await cluster.join()
  return {
    ...cluster,
    ...node,
    tools,
    expire: ({ id }) => cluster.sql('update turnkeep.tokens set expires_at = now() where id = $1', id),
    makeJobsDue: () =>
      cluster.sql(`update turnkeep_queue.job set start_after = now() where data->>'name' = 'sequel'`),
    /** The turn that a follow-up started, once it has ended. */
    async followUpIn({ conversationId }) {
      const turns = async () => (await node.api.ok('GET', `/conversations/${conversationId}/turns`)).items
      const [{ id }] = await until(
        'the follow-up has a turn',
        async () => (await turns()).length === 2 && turns(),
      )
      return ended(node.api, { turnId: id })
    },
  }
}

describe.skipIf(!hasPostgres)('authority', () => {
  test('keeps apart the messages that one person sends with two tokens', async (context) => {
    const { api, model, tools } = await start(context)
    const wide = await api.as('user', { user: 'ada', agents: ['helper', 'other'] })
    const narrow = await api.as('user', { user: 'ada', agents: ['helper'] })
    const held = model.hold('first')
    await wide.send('first', { thread: 't' })
    const running = await held.next()
    const byWide = await wide.send('second', { thread: 't' })
    const message = plan(model, [['note', { order: 'narrow' }]])
    const byNarrow = await narrow.send(message, { thread: 't' })
    expect(byNarrow.turnId).not.toBe(byWide.turnId)

    await api.ok('DELETE', `/tokens/${narrow.id}`)
    running.reply()
    expect((await ended(api, byWide)).reply).toBe('re: second')
    expect((await ended(api, byNarrow)).error.code).toBe('access_ended')
    expect([model.callsWith(message), tools.requestsFor('narrow')]).toEqual([[], []])
  })

  test('of a revoked service token passes to a newer token of that name, and not to an older one', async (context) => {
    const { api, model, makeJobsDue, followUpIn } = await start(context)
    const [older, newer] = [await api.as('app', { name: 'shop' }), await api.as('app', { name: 'shop' })]
    const turn = await newer.ask(plan(model, [['follow_up', { when: '1h', note: 'later' }]]))
    await api.ok('DELETE', `/tokens/${newer.id}`)
    await makeJobsDue()
    expect((await followUpIn(turn)).error.code).toBe('access_ended')

    const second = await older.ask(plan(model, [['follow_up', { when: '1h', note: 'later' }]]))
    await api.as('app', { name: 'shop' })
    await api.ok('DELETE', `/tokens/${older.id}`)
    await makeJobsDue()
    expect((await followUpIn(second)).status).toBe('completed')
  })

  test.for(['revoked', 'expired'])(
    'of a token that is %s gives its follow-up no model call',
    async (how, context) => {
      const { api, model, expire, makeJobsDue, followUpIn } = await start(context)
      const ada = await api.as('user', { user: 'ada' })
      const turn = await ada.ask(plan(model, [['follow_up', { when: '1h', note: 'later' }]]))
      await (how === 'revoked' ? api.ok('DELETE', `/tokens/${ada.id}`) : expire(ada))
      const calls = model.calls.length
      await makeJobsDue()
      expect((await followUpIn(turn)).error.code).toBe('access_ended')
      expect(model.calls).toHaveLength(calls)
    },
  )

  test('of an expired token ends its schedule when that falls due', async (context) => {
    const { api, model, sql, expire } = await start(context)
    const operator = await api.as('operator')
    const { id } = await operator.ok('POST', '/schedules', { prompt: 'tidy', every: '1d' })
    await expire(operator)
    await sql('update turnkeep.schedules set next_at = now()')
    const { reason } = await until('the schedule has ended', async () => {
      const schedule = await api.ok('GET', `/schedules/${id}`)
      return schedule.status === 'ended' && schedule
    })
    expect([reason, model.calls]).toEqual([expect.stringContaining('expired'), []])
  })

  test('of a token that expires still finishes the turn that it was accepted for, with its children', async (context) => {
    const { api, model, tools, expire } = await start(context)
    const ada = await api.as('user', { user: 'ada' })
    const held = model.hold('slow')
    const receipt = await ada.send('slow')
    const call = await held.next()
    await expire(ada)
    call.callTools(['delegate', { task: plan(model, [['note', { order: 'late' }]]) }])
    ;(await held.next()).reply('done')
    expect([(await ended(api, receipt)).reply, tools.requestsFor('late').length]).toEqual(['done', 1])
  })

  test('of a token that expires still finishes a handoff of that turn', async (context) => {
    const { api, model, expire, followUpIn } = await start(context)
    const ada = await api.as('user', { user: 'ada', agents: ['helper', 'other'] })
    const held = model.hold('slow')
    const receipt = await ada.send('slow')
    const call = await held.next()
    await expire(ada)
    call.callTools(['handoff', { agent: 'other', note: 'over to you' }])
    ;(await held.next()).reply('handed over')
    expect(await followUpIn(receipt)).toMatchObject({ status: 'completed', error: null })
  })

  test('of a revoked token pays for no retry of a model call', async (context) => {
    const { api, model } = await start(context)
    const ada = await api.as('user', { user: 'ada' })
    const held = model.hold('slow')
    const receipt = await ada.send('slow')
    const call = await held.next()
    await api.ok('DELETE', `/tokens/${ada.id}`)
    model.script('slow', (retry) => retry.reply('answered'))
    call.refuse(500)
    expect([(await ended(api, receipt)).error?.code, model.calls.length]).toEqual(['access_ended', 1])
  })

  test('of a wider token is not directed by a narrower token of the same person', async (context) => {
    const { api } = await start(context)
    const wide = await api.as('user', { user: 'ada', agents: ['helper', 'other'] })
    const narrow = await api.as('user', { user: 'ada', agents: ['helper'] })
    const tasks = [
      { key: 'gate', title: 'Gate' },
      { key: 'own', title: 'Own', agent: 'helper', dependsOn: ['gate'] },
      { key: 'later', title: 'Later', agent: 'other', dependsOn: ['gate'] },
    ]
    const { id } = await wide.ok('POST', '/work', { title: 'Work', tasks })
    const describe = async (author) => {
      const { version } = await author.ok('GET', `/work/${id}`)
      return (await author.request('PATCH', `/work/${id}`, { version, description: 'new words' })).status
    }
    expect([await describe(narrow), await describe(wide)]).toEqual([403, 200])
  })

  test('of an application’s user outlives their short token, and ends with the application’s', async (context) => {
    const { api, model, expire, makeJobsDue, followUpIn } = await start(context)
    const shop = await api.as('app')
    for (const [endsApplication, status] of [
      [false, 'completed'],
      [true, 'failed'],
    ]) {
      const ada = await shop.as('user', { user: 'ada' })
      const turn = await ada.ask(plan(model, [['follow_up', { when: '1h', note: 'later' }]]))
      await expire(ada)
      if (endsApplication) await expire(shop)
      await makeJobsDue()
      expect((await followUpIn(turn)).status).toBe(status)
    }
  })

  test('ends with its agent: a turn whose agent leaves the config makes no further call', async (context) => {
    const { api, model, tools, reload, edition } = await start(context)
    const held = model.hold('busy')
    const receipt = await api.send('busy')
    const call = await held.next()
    expect(await reload(edition({ agents: { other: {} } }))).toBe(true)
    expect((await api.request('POST', '/messages', { text: 'x', thread: 't', agent: 'helper' })).status).toBe(
      404,
    )
    call.callTools(['note', { order: 'a' }])
    expect((await ended(api, receipt)).error.code).toBe('agent_missing')
    expect(await statusesOf(api, receipt)).toEqual(['denied'])
    expect([model.calls.length, tools.requestsFor('a')]).toEqual([1, []])
  })

  test('lets a requester decide only with a token that reaches the agent', async (context) => {
    const { api, model } = await start(context)
    const [asking, elsewhere] = [
      await api.as('user', { user: 'ada' }),
      await api.as('user', { user: 'ada', agents: ['other'] }),
    ]
    const approval = await approvalOf(api, await asking.send(plan(model, [['refund', { order: 'a' }]])))
    expect((await elsewhere.ok('GET', '/approvals')).items).toEqual([])
    expect((await decide(elsewhere, approval, 'approve')).status).toBe(404)
    expect((await decide(asking, approval, 'approve')).status).toBe(200)
  })

  test('lets no message in a lesser role answer a turn’s question', async (context) => {
    const { api, model } = await start(context)
    const [operator, user] = [
      await api.as('operator', { user: 'ada' }),
      await api.as('user', { user: 'ada' }),
    ]
    const asked = await operator.send(plan(model, [['ask_user', { question: 'Which?' }]]), { thread: 't' })
    await api.settled(asked)
    expect((await user.send('as a user', { thread: 't' })).turnId).not.toBe(asked.turnId)
    expect((await operator.send('as an operator', { thread: 't' })).turnId).toBe(asked.turnId)
    expect((await ended(api, asked)).reply).toBe('as an operator')
  })

  test('ends every way of reading together, when a conversation is handed to an agent out of reach', async (context) => {
    const { api, model } = await start(context)
    const wide = await api.as('user', { user: 'ada', agents: ['helper', 'other'] })
    const narrow = await api.as('user', { user: 'ada' })
    const { conversationId } = await wide.ask('hello', { thread: 't' })
    const [stream, wideStream, socket] = [
      await openStream(narrow, conversationId),
      await openStream(wide, conversationId),
      await openSocket(narrow),
    ]
    await socket.call('conversations.subscribe', { conversationId })

    model.otherwise((call) => call.reply('for the other agent’s audience'))
    await wide.send(plan(model, [['handoff', { agent: 'other', note: 'private note' }]]), { thread: 't' })
    await until('the other agent has replied', () => JSON.stringify(wideStream.events()).includes('audience'))
    await until('the stream has ended', () => stream.problems().length > 0)
    expect([await stream.closed, stream.problems()[0].code]).toEqual([true, 'not_found'])
    await socket.closed
    expect((await narrow.request('GET', `/conversations/${conversationId}`)).status).toBe(404)
    expect(JSON.stringify([stream.messages, socket.frames])).not.toMatch(/private note|other agent’s/)
  })
})
