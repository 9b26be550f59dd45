import { expect, test } from 'vitest'
import { approvalOf, ended, plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { runNow } from '../schedules/history.ts'
import { useDelegatingNode } from './delegating-node.ts'

const { rig, eventsOf, nth, delegating, leaveChild } = await useDelegatingNode()

test('/stop with no live turn cancels the children that go on', async () => {
  const { child } = await leaveChild('stop')
  expect((await rig.api.ask('/status', { thread: 'stop' })).reply).toContain('1 delegated task')
  expect((await rig.api.ask('/stop', { thread: 'stop' })).reply).toBe('Stopped 1 delegated task.')
  expect((await ended(rig.api, child)).status).toBe('cancelled')
})

test('the model hears once which child and follow-up were stopped, and of none after /new', async () => {
  const to = { thread: 'told' }
  const nextPrompt = async () => {
    await rig.api.ask('Any news?', to)
    return JSON.stringify(rig.model.calls.at(-1)?.raw.messages)
  }
  const remind = () => rig.api.ask(plan(rig.model, [['follow_up', { when: '2h', note: 'Remind them.' }]]), to)
  const { child } = await leaveChild(to.thread)
  await remind()
  await rig.api.ask('/stop all', to)
  const prompt = await nextPrompt()
  expect(prompt).toContain(`- the work that you delegated (${child.conversationId})`)
  expect(prompt).toMatch(/- your follow-up, due \d{4}-/)
  expect((await nextPrompt()).match(/stopped on request/g)).toHaveLength(1)

  await remind()
  await rig.api.ask('/new', to)
  expect(await nextPrompt()).not.toContain('stopped on request')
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
