import { expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { ended, plan, statusesOf } from '../rig/plans.ts'
import { useDelegatingNode } from './delegating-node.ts'

const { rig, service, env } = await useDelegatingNode()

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
