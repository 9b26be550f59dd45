import { expect, test } from 'vitest'
import { hasTerminal, runInTerminal } from '../cli/run.ts'
import { decide } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { useDelegatingNode } from './delegating-node.ts'

const { rig, env, nth, delegating, refunding, complete } = await useDelegatingNode()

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
