import { afterAll, expect, test } from 'vitest'
import { hasTerminal, run, runInTerminal } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { runNow } from '../schedules/history.ts'

const service = await startToolServer()
afterAll(service.close)

const tools = { allow: ['delegate', 'handoff', 'follow_up', 'note'], ask: ['refund'] }
const rig = useNode(eitherDatabase, {
  agents: { helper: { tools, delegation: { agents: ['expert'] } }, expert: { tools } },
  tools: { note: service.tool('note'), refund: service.tool('refund') },
  heartbeats: { expert: { checklist: '- Look.' } },
})
const env = () => ({ TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN })

const eventsOf = async (turn: { conversationId: string }, type: string) =>
  (await rig.api.events(turn)).filter((event) => event.type === type)
const nth = (turn: { conversationId: string }, type: string, index = 0) =>
  until(`there is a ${type}`, async () => (await eventsOf(turn, type))[index])
const delegating = (task: string, wait = true) => plan(rig.model, [['delegate', { task, wait }]])
const refunding = () => plan(rig.model, [['refund', { order: 'x' }]])

async function leaveChild(thread: string) {
  const held = rig.model.hold(`${thread} task`)
  const turn = await rig.api.ask(delegating(`${thread} task`, false), { thread })
  await held.next()
  return { turn, child: (await nth(turn, 'child.started')).data }
}

function complete(content: string, user: string) {
  return fetch(`${rig.api.url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${SERVER_TOKEN}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'helper', user, messages: [{ role: 'user', content }] }),
  })
}

test('/stop with no live turn cancels the children that go on', async () => {
  const { child } = await leaveChild('stop')
  expect((await rig.api.ask('/status', { thread: 'stop' })).reply).toContain('1 delegated task')
  expect((await rig.api.ask('/stop', { thread: 'stop' })).reply).toBe('Stopped 1 delegated task.')
  expect((await ended(rig.api, child)).status).toBe('cancelled')
})

test('/new cancels the children that go on, and their outcomes start no turn', async () => {
  const { turn, child } = await leaveChild('new')
  expect((await rig.api.ask('/new', { thread: 'new' })).reply).toContain('1 delegated task')
  expect((await ended(rig.api, child)).status).toBe('cancelled')
  expect((await nth(turn, 'notice')).data.code).toBe('sequel_dropped')
  expect(await eventsOf(turn, 'message.user')).toHaveLength(2)
})

test('a cancelled turn takes its follow-up with it', async () => {
  const turn = await rig.api.send(
    plan(rig.model, [['follow_up', { when: '2s', note: 'Again.' }]], [['refund', { order: 'x' }]]),
  )
  await approvalOf(rig.api, turn)
  await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
  const events = await until('the follow-up is due', async () => {
    const due = (await rig.api.events(turn))
      .slice(1)
      .filter(({ type }) => /^(notice|message.user)$/.test(type))
    return due.length > 0 && due
  })
  expect(events).toMatchObject([{ type: 'notice', data: { code: 'sequel_dropped' } }])
})

test('the result of a heartbeat’s child outlasts the fresh start after the beat', async () => {
  const held = rig.model.hold('look closer')
  rig.model.otherwise((call) => {
    const isBeat = call.unanswered[0]?.startsWith('[Heartbeat') && call.results.length === 0
    if (isBeat) call.callTools(['delegate', { task: 'look closer', wait: false }])
    else call.reply()
  })
  const beat = await runNow(rig.api, (await rig.api.ok('GET', '/schedules?agent=expert')).items[0])
  await ended(rig.api, beat)
  rig.model.otherwise()
  ;(await held.next()).reply('Seen.')
  expect((await nth(beat, 'message.assistant', 1)).data.text).toMatch(/Seen\.$/)
})

test('a turn cannot both hand off and follow up, or the chain would double at every turn', async () => {
  const calls: [string, object][] = [
    ['handoff', { agent: 'expert', note: '' }],
    ['follow_up', { when: '1h', note: 'Again.' }],
  ]
  for (const order of [calls, calls.toReversed()]) {
    const turn = await rig.api.send(plan(rig.model, order))
    await ended(rig.api, turn)
    expect(await statusesOf(rig.api, turn)).toEqual(['succeeded', 'failed'])
  }
})

test('a follow-up of a result leaves no more children behind', async () => {
  rig.model.otherwise((call) => {
    const [text = ''] = call.unanswered
    if (call.results.length > 0) call.reply(call.results.join())
    else if (text.endsWith('re: seed')) call.callTools(['follow_up', { when: '0.1s', note: 'Spread.' }])
    else if (text.endsWith('Spread.')) call.callTools(['delegate', { task: 'leaf', wait: false }])
    else call.reply()
  })
  const turn = await rig.api.ask(delegating('seed', false))
  const { data } = await nth(turn, 'message.assistant', 2)
  rig.model.otherwise()
  expect(data.text).toBe('re: leaf')
})

test('a completion says so when it, or the turn before it, waits for a child’s approval', async () => {
  for (const content of [delegating(refunding()), 'behind it']) {
    const response = await complete(content, 'ann')
    expect([response.status, await response.json()]).toMatchObject([409, { code: 'approval_pending' }])
  }
}, 8000)

test('a completion is answered though a child that it does not wait for needs approval', async () => {
  const held = rig.model.hold('leave it')
  const answer = complete('leave it', 'bob')
  ;(await held.next()).callTools(['delegate', { task: refunding(), wait: false }])
  const last = await held.next()
  const [{ id: conversationId }] = (await rig.api.ok('GET', '/conversations?user=bob')).items
  await nth({ conversationId }, 'approval.requested')
  last.reply('Left.')
  expect(await (await answer).json()).toMatchObject({ choices: [{ message: { content: 'Left.' } }] })
})

test('a handoff gives no access to a token that does not reach the new agent', async () => {
  const wide = await rig.api.as('user', { user: 'eve', agents: ['helper', 'expert'] })
  const narrow = await rig.api.as('user', { user: 'eve', agents: ['helper'] })
  const to = { thread: 'narrow', agent: 'helper' }
  const held = rig.model.hold('pass it on')
  await wide.send('pass it on', to)
  ;(await held.next()).callTools(['handoff', { agent: 'expert', note: '' }])
  const last = await held.next()
  const queued = await narrow.send(plan(rig.model, [['note', { order: 'narrow' }]]), to)
  last.reply()
  await ended(rig.api, queued)
  expect(service.requestsFor('narrow')).toEqual([])
  expect((await narrow.request('POST', '/messages', { ...to, text: 'again' })).status).toBe(403)
})

test('a turn that a handoff takes out of sight is not found by one who waits for it', async () => {
  const wide = await rig.api.as('user', { user: 'ida', agents: ['helper', 'expert'] })
  const narrow = await rig.api.as('user', { user: 'ida', agents: ['helper'] })
  const held = rig.model.hold('out of sight')
  const { turnId } = await wide.send('out of sight', { agent: 'helper' })
  const waiting = narrow.request('GET', `/turns/${turnId}?wait=60`)
  await narrow.ok('GET', `/turns/${turnId}`)
  ;(await held.next()).callTools(['handoff', { agent: 'expert', note: '' }])
  ;(await held.next()).reply()
  expect(await waiting).toMatchObject({ status: 404 })
})

test('a chat goes on after a handoff', async () => {
  await rig.api.ask('hello', { thread: 'passed' })
  const stdin = `${plan(rig.model, [['handoff', { agent: 'expert', note: '' }]])}\nand then?\n`
  expect(await run(['chat', '--agent', 'helper', '--thread', 'passed'], { env: env(), stdin })).toMatchObject(
    {
      code: 0,
      stdout: expect.stringContaining('re: and then?'),
    },
  )
})

test.skipIf(!hasTerminal)('a chat shows a child’s approval, waited for or not', async () => {
  const chat = runInTerminal(['chat', '--agent', 'helper', '--new'], { env: env() })
  await chat.sees('Ctrl-D leaves.')
  chat.type(`${delegating(refunding())}\r`)
  await chat.sees('refund', 'decide> ')
  chat.type('once\r')
  await chat.sees('helper> done', 'you> ')

  chat.type(`${delegating(refunding(), false)}\r`)
  await chat.sees('approvals approve ')
  const id = await until('its id is shown', () => /approvals approve (\S{36})/.exec(chat.screen())?.[1])
  await decide(rig.api, { id }, 'approve')
  await chat.sees('helper> re: [The result')
})
