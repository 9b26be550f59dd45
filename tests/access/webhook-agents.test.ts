/** A webhook reaches no more agents than the token that made it. */
import { expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { ended } from '../rig/plans.ts'

const rig = useNode(eitherDatabase, {
  agents: { helper: { tools: { allow: ['delegate'] }, delegation: { agents: ['other'] } }, other: {} },
  workflows: { review: { agent: 'helper', steps: { read: { agent: 'other', prompt: 'Read it.' } } } },
})
const narrowAdmin = () => rig.api.as('admin', { agents: ['helper'] })

test('its turns delegate only to the agents of its maker', async () => {
  async function callsOfChild(maker, name) {
    const task = `task of ${name}`
    rig.model.otherwise((call) => {
      const isFirstStep = call.body.messages.at(-1).content.includes('Delegate this.')
      if (isFirstStep) call.callTools(['delegate', { agent: 'other', task }])
      else call.reply('done')
    })
    const prompt = 'Delegate this.'
    const { id, secret } = await maker.ok('POST', '/webhooks', { name, verify: 'bearer', prompt })
    const answer = await fetch(`${rig.api.url}/webhooks/${id}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json' },
      body: '{}',
    })
    await ended(rig.api, await answer.json())
    return rig.model.calls.filter(({ unanswered }) => unanswered[0]?.includes(task)).length
  }
  expect(await callsOfChild(rig.api, 'wide')).toBe(1)
  expect(await callsOfChild(await narrowAdmin(), 'narrow')).toBe(0)
})

test('it cannot be made for a workflow that uses an agent out of reach', async () => {
  const webhook = { name: 'review', verify: 'bearer', workflow: 'review' }
  const { status, body } = await (await narrowAdmin()).request('POST', '/webhooks', webhook)
  expect([status, body.detail]).toEqual([403, expect.stringContaining('"other"')])
})

test('only a token that reaches all of its agents can replace its secret', async () => {
  const narrow = await narrowAdmin()
  async function rotate(maker, name) {
    const { id } = await maker.ok('POST', '/webhooks', { name, verify: 'bearer' })
    return (await narrow.request('POST', `/webhooks/${id}/rotate`, {})).status
  }
  expect([await rotate(rig.api, 'theirs'), await rotate(narrow, 'own')]).toEqual([403, 200])
})
