import { expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'

const rig = useNode(eitherDatabase, { agents: { helper: { tools: { allow: 'memory_*' } } } })

test.each(['recall', 'memory_search'])('a viewer does not see a memory through %s', async (way) => {
  await rig.api.ok('POST', '/agents/helper/memories', { text: 'The safe opens with heliotrope.' })
  const turn = await rig.api.ask(
    way === 'recall' ? 'the safe?' : plan(rig.model, [['memory_search', { query: 'safe' }]]),
  )
  expect(JSON.stringify(await rig.api.events(turn))).toContain('heliotrope')
  const events = await (await rig.api.as('viewer')).events(turn)
  const leaks = events.filter((event) => JSON.stringify(event).includes('heliotrope')).map(({ type }) => type)
  // The test's model repeats what it is given.
  expect(leaks.filter((type) => type !== 'message.assistant' && type !== 'model.response')).toEqual([])
})
