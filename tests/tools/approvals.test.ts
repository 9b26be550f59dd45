import OpenAI from 'openai'
import { afterAll, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { openSocket } from '../rig/socket.ts'
import { startToolServer } from '../rig/tool-server.ts'

const service = await startToolServer()
afterAll(service.close)

const asking = (terms: object) => ({ tools: { ask: [{ tool: 'refund', ...terms }] } })
const config = {
  agents: {
    helper: { tools: { ask: ['refund'], allow: ['ask_user'] } },
    small: {
      tools: { allow: ['refund'], ask: [{ tool: 'refund', when: { input: { amount: { gt: 100 } } } }] },
    },
    strict: asking({ selfApproval: false, always: false }),
    named: asking({ approvers: ['user:server/boss'] }),
    nobody: asking({ approvers: [] }),
    hasty: { ...asking({ expires: '0.2s' }), answerTimeout: '0.2s' },
    wide: asking({ always: ['order'] }),
    misspelt: asking({ always: ['oder'] }),
    impatient: { tools: { allow: ['ask_user'] }, answerTimeout: '0.2s' },
  },
  tools: { refund: service.tool('refund') },
}

onBothDatabases('an approval', (kind) => {
  const rig = useNode(kind, config)
  let orders = 0
  const audited = async (target: string) =>
    (await rig.api.ok('GET', '/audit?limit=1000')).items.flatMap((entry: { target: string; what: string }) =>
      entry.target === target ? [entry.what] : [],
    )

  /** Sends a message that makes the model ask for one refund. */
  async function refund(fields: object = {}, input: object = {}, api = rig.api) {
    const call = { order: `${kind}-${++orders}`, ...input }
    const receipt = await api.send(plan(rig.model, [['refund', call]]), fields)
    return { ...receipt, call, effects: () => service.requestsFor(call.order).length }
  }

  test('holds the call, and runs exactly the one shown once it is approved', async () => {
    const turn = await refund({}, { amount: 5 })
    expect(await rig.api.settled(turn)).toMatchObject({ status: 'waiting', waitingFor: 'approval' })
    const approval = await approvalOf(rig.api, turn)
    expect(approval).toMatchObject({
      tool: 'refund',
      input: turn.call,
      turnId: turn.turnId,
      status: 'pending',
    })
    expect(turn.effects()).toBe(0)

    const operator = await rig.api.as('operator', { name: `manager-${kind}` })
    expect((await decide(operator, approval, 'approve')).body.status).toBe('approved')
    expect(await ended(rig.api, turn)).toMatchObject({ status: 'completed', reply: 'done' })
    const [request, ...others] = service.requestsFor(turn.call.order)
    expect([request?.input, others]).toEqual([turn.call, []])
    expect(JSON.parse(String(request?.headers['turnkeep-context'])).approver.name).toBe(`manager-${kind}`)
    expect((await decide(rig.api, approval, 'approve')).status).toBe(200)
    expect((await decide(rig.api, approval, 'deny')).status).toBe(409)
    expect(await audited(approval.id)).toEqual(['approval.approved'])
  })

  test('of a private conversation leaves an audit entry, however an operator reads its arguments', async () => {
    const operator = await rig.api.as('operator')
    const ways = [
      ({ turnId }) => operator.ok('GET', `/approvals?turnId=${turnId}`),
      ({ id }) => operator.ok('GET', `/approvals/${id}`),
      (approval) => decide(operator, approval, 'deny'),
      ({ turnId }) => operator.ok('GET', `/actions?turnId=${turnId}`),
      ({ actionId }) => operator.ok('GET', `/actions/${actionId}`),
    ]
    const app = await rig.api.as('app')
    for (const read of ways) {
      const turns = [await refund({ user: 'pia' }, {}, app), await refund({}, {}, app)]
      for (const turn of turns) await read(await approvalOf(app, turn))
      const entries = await Promise.all(turns.map(({ conversationId }) => audited(conversationId)))
      expect(entries).toEqual([['arguments.opened'], []])
    }
  })

  test('goes to the first of many decisions', async () => {
    const turn = await refund()
    const approval = await approvalOf(rig.api, turn)
    const decisions = ['deny', 'approve', 'approve', 'deny', 'approve', 'deny']
    const answers = await Promise.all(decisions.map((decision) => decide(rig.api, approval, decision)))
    const winners = new Set(decisions.filter((_, index) => answers[index]?.status === 200))
    expect(answers.filter(({ status }) => status === 409)).toHaveLength(3)
    await ended(rig.api, turn)
    expect(turn.effects()).toBe(winners.has('approve') ? 1 : 0)
  })

  test('that is denied, over WebSocket, gives the model the reason', async () => {
    const turn = await refund()
    const socket = await openSocket(rig.api)
    await socket.call('approvals.decide', {
      id: (await approvalOf(rig.api, turn)).id,
      decision: 'deny',
      reason: 'Too old.',
    })
    expect((await ended(rig.api, turn)).reply).toMatch(/^Denied.*Too old\.$/)
    expect([await statusesOf(rig.api, turn), turn.effects()]).toEqual([['denied'], 0])
  })

  test('is not execution: the action has its own outcome', async () => {
    const turn = await refund()
    service.script(turn.call.order, ({ answer }) => answer('No such order.', 404))
    await decide(rig.api, await approvalOf(rig.api, turn), 'approve')
    expect((await ended(rig.api, turn)).reply).toContain('No such order.')
    expect(await statusesOf(rig.api, turn)).toEqual(['failed'])
  })

  test('cannot be given by the model', async () => {
    const order = `${kind}-claims`
    const turn = await rig.api.send(
      plan(rig.model, [['refund', { order }]], [['refund', { order, approved: true }]]),
    )
    await decide(rig.api, await approvalOf(rig.api, turn), 'deny')
    expect((await approvalOf(rig.api, turn)).input).toEqual({ order, approved: true })
    expect(service.requestsFor(order)).toEqual([])
  })

  test('is asked only where its condition holds or is unclear', async () => {
    const statuses = []
    for (const input of [{ amount: 100 }, { amount: 101 }, { amount: '5' }, {}]) {
      statuses.push((await rig.api.settled(await refund({ agent: 'small' }, input))).status)
    }
    expect(statuses).toEqual(['completed', 'waiting', 'waiting', 'waiting'])
  })

  test('refuses and audits whoever is no approver, and stays pending', async () => {
    const app = await rig.api.as('app')
    const ann = await app.as('user', { user: 'ann' })
    const approval = await approvalOf(rig.api, await refund({}, {}, ann))
    const others = [ann, app, await rig.api.as('viewer'), await app.as('user', { user: 'eve' })]
    const answers = await Promise.all(others.map((api) => decide(api, approval, 'approve')))
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 404, 404])
    expect(await audited(approval.id)).toEqual(Array(4).fill('approval.refused'))
    expect((await rig.api.ok('GET', `/approvals/${approval.id}`)).status).toBe('pending')

    const unanswerable = await approvalOf(rig.api, await refund({ agent: 'nobody' }))
    expect((await decide(rig.api, unanswerable, 'approve')).status).toBe(403)
  })

  test('is seen and decided by the person whom its rule names, and not by a namesake', async () => {
    const turn = await refund({ agent: 'named', user: 'ann' })
    const approval = await approvalOf(rig.api, turn)
    const namesake = await (await rig.api.as('app')).as('user', { user: 'boss', agents: ['named'] })
    expect((await decide(namesake, approval, 'approve')).status).toBe(404)
    expect((await decide(rig.api, approval, 'approve')).status).toBe(403)
    const boss = await rig.api.as('user', { user: 'boss', agents: ['named'] })
    expect((await boss.ok('GET', '/approvals?status=pending')).items).toMatchObject([{ id: approval.id }])
    expect((await boss.request('GET', `/conversations/${turn.conversationId}`)).status).toBe(404)
    expect((await decide(boss, approval, 'approve')).status).toBe(200)
  })

  test('without self-approval is not for the token that asked, in its own name or a user’s', async () => {
    const asker = await rig.api.as('operator')
    for (const fields of [{}, { user: 'ann' }]) {
      const approval = await approvalOf(rig.api, await refund({ agent: 'strict', ...fields }, {}, asker))
      expect((await decide(asker, approval, 'approve')).status).toBe(403)
      expect((await decide(rig.api, approval, 'approve', { always: true })).status).toBe(400)
      expect((await decide(rig.api, approval, 'approve')).status).toBe(200)
    }
  })

  test('given always covers that person’s same call until it is revoked', async () => {
    const first = await refund({ user: 'ann' }, { amount: 1 })
    const approval = await approvalOf(rig.api, first)
    expect(approval.alwaysInput).toEqual(first.call)
    await decide(rig.api, approval, 'approve', { always: true })
    await ended(rig.api, first)
    const statusOf = async (user: string, input: object, agent = 'helper') =>
      (await rig.api.settled(await refund({ user, agent }, input))).status
    expect(await statusOf('ann', first.call)).toBe('completed')
    expect(await statusOf('bob', first.call)).toBe('waiting')
    expect(await statusOf('ann', { ...first.call, amount: 2 })).toBe('waiting')
    expect(await statusOf('ann', first.call, 'wide')).toBe('waiting')

    const [grant] = (await rig.api.ok('GET', '/grants')).items
    expect(grant).toMatchObject({
      agent: 'helper',
      tool: 'refund',
      input: first.call,
      principal: { user: 'ann' },
    })
    await rig.api.ok('DELETE', `/grants/${grant.id}`)
    expect(await statusOf('ann', first.call)).toBe('waiting')
    expect([first.effects(), await audited(grant.id)]).toEqual([2, ['grant.revoked', 'grant.created']])
  })

  test('given always can leave open the arguments that its rule does not list', async () => {
    const first = await refund({ agent: 'wide' }, { amount: 1 })
    const approval = await approvalOf(rig.api, first)
    expect(approval.alwaysInput).toEqual({ order: first.call.order })
    await decide(rig.api, approval, 'approve', { always: true })
    expect(
      (await rig.api.settled(await refund({ agent: 'wide' }, { ...first.call, amount: 2 }))).status,
    ).toBe('completed')
    expect((await rig.api.settled(await refund({ agent: 'wide' }))).status).toBe('waiting')
  })

  test('does not offer always for a call that lacks an argument which the grant should fix', async () => {
    expect((await approvalOf(rig.api, await refund({ agent: 'misspelt' }))).offersAlways).toBe(false)
  })

  test('that is denied never leaves a grant', async () => {
    const first = await refund()
    expect((await decide(rig.api, await approvalOf(rig.api, first), 'deny', { always: true })).status).toBe(
      400,
    )
    expect((await rig.api.settled(await refund({}, first.call))).status).toBe('waiting')
  })

  test('queues the messages sent meanwhile, and tells their sender once why', async () => {
    const turn = await refund({ thread: 'meanwhile' })
    const approval = await approvalOf(rig.api, turn)
    await rig.api.send('one', { thread: 'meanwhile' })
    const later = await rig.api.send('two', { thread: 'meanwhile' })
    expect((await rig.api.turn(later)).status).toBe('queued')
    await decide(rig.api, approval, 'approve')
    await rig.api.settled(later)
    expect(await rig.api.replies(turn)).toEqual(['done', 're: one + two'])
    const notices = (await rig.api.events(turn)).filter(({ type }) => type === 'notice')
    expect(notices).toMatchObject([{ data: { text: expect.stringContaining('needs approval') } }])
  })

  test.each(['cancel', 'interrupt', 'expiry'])(
    'is closed by %s, and the conversation goes on',
    async (how) => {
      const to = { thread: how, agent: how === 'expiry' ? 'hasty' : 'helper' }
      const turn = await refund(to)
      if (how !== 'expiry') await approvalOf(rig.api, turn)
      if (how === 'cancel') await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
      if (how === 'interrupt') await rig.api.ask('stop', { ...to, mode: 'interrupt' })
      expect((await ended(rig.api, turn)).status).toBe(how === 'expiry' ? 'completed' : 'cancelled')
      const [approval] = (await rig.api.ok('GET', `/approvals?turnId=${turn.turnId}`)).items
      expect(approval.status).toBe(how === 'expiry' ? 'expired' : 'cancelled')
      expect((await decide(rig.api, approval, 'approve')).status).toBe(409)

      expect((await rig.api.ask(`after ${how}`, to)).reply).toBe(`re: after ${how}`)
      const roles = rig.model.callsWith(`after ${how}`)[0]?.body.messages.map(({ role }) => role)
      expect([roles?.slice(1, 5), turn.effects()]).toEqual([['user', 'assistant', 'tool', 'assistant'], 0])
    },
  )

  test('ends a chat completion with an error that names the turn, and a repeat gets the reply', async () => {
    const openai = new OpenAI({ baseURL: `${rig.api.url}/v1`, apiKey: rig.api.token })
    const content = plan(rig.model, [['refund', { order: `${kind}-completion` }]])
    const complete = () =>
      openai.chat.completions.create(
        { model: 'helper', messages: [{ role: 'user', content }] },
        { headers: { 'idempotency-key': 'k' } },
      )
    const error = await complete().catch((error) => error)
    const turn = { turnId: error.headers.get('x-turn-id') }
    expect(error).toMatchObject({ code: 'approval_pending', message: expect.stringContaining(turn.turnId) })
    await expect(complete()).rejects.toMatchObject({ code: 'approval_pending' })
    await decide(rig.api, await approvalOf(rig.api, turn), 'approve')
    expect((await complete()).choices[0]?.message.content).toBe('done')
    expect(service.requestsFor(`${kind}-completion`)).toHaveLength(1)
  })

  test('is explained, with the rule that decides', async () => {
    const explain = (input: object, tool = 'refund') =>
      rig.api.ok('POST', '/policy/explain', { agent: 'small', tool, input })
    expect(await explain({ amount: 500 })).toMatchObject({
      verdict: 'ask',
      rule: 'agents.small.tools.ask[0]',
      approvers: ['admin', 'operator'],
    })
    expect(await explain({ amount: 5 })).toMatchObject({
      verdict: 'allow',
      rule: 'agents.small.tools.allow[0]',
    })
    expect(await explain({}, 'shell')).toMatchObject({ verdict: 'deny', rule: null })
  })

  test('has a sibling in ask_user, which parks until its own principal answers', async () => {
    const app = await rig.api.as('app')
    const turn = await app.send(
      plan(rig.model, [['ask_user', { question: 'Which size?', options: ['S', 'M'] }]]),
    )
    expect(await app.settled(turn)).toMatchObject({ status: 'waiting', waitingFor: 'answer' })
    const asked = (await app.events(turn)).find(({ type }) => type === 'question.asked')
    expect(asked?.data).toMatchObject({ text: 'Which size?', options: ['S', 'M'] })

    const to = { conversationId: turn.conversationId }
    const bystander = await app.send('not mine to answer', { ...to, user: 'bob' })
    expect(await app.send('M', to)).toMatchObject({ turnId: turn.turnId })
    await app.settled(bystander)
    expect(await app.replies(turn)).toEqual(['M', 're: not mine to answer'])
    expect(await actionsOf(app, turn)).toMatchObject([{ tool: 'ask_user', status: 'succeeded' }])
  })

  test('has a deadline on ask_user too', async () => {
    const turn = await rig.api.send(plan(rig.model, [['ask_user', { question: 'Still there?' }]]), {
      agent: 'impatient',
    })
    expect((await ended(rig.api, turn)).reply).toContain('did not answer in time')
  })

  test('lets a chat completion carry the question, and the next one the answer', async () => {
    const openai = new OpenAI({
      baseURL: `${rig.api.url}/v1`,
      apiKey: rig.api.token,
      defaultHeaders: { 'Turnkeep-Thread': 'chat' },
    })
    const say = async (content: string) =>
      (
        await openai.chat.completions.create({
          model: 'helper',
          user: 'cy',
          messages: [{ role: 'user', content }],
        })
      ).choices[0]?.message.content
    expect(await say(plan(rig.model, [['ask_user', { question: 'Which colour?' }]]))).toBe('Which colour?')
    expect(await say('Teal')).toBe('Teal')
  })
})
