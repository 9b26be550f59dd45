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

test('a long memory_search leaves no file, and gives whole memories', async () => {
  for (const word of ['one', 'two', 'three', 'four', 'five', 'six'])
    await rig.api.ok('POST', '/agents/helper/memories', {
      text: `ledger ${`${word} `.repeat(999)}`.slice(0, 3900),
    })
  const turn = await rig.api.ask(plan(rig.model, [['memory_search', { query: 'ledger' }]]))
  expect(turn.reply.split('\n').map((line: string) => JSON.parse(line))).toHaveLength(4)
  expect((await rig.api.ok('GET', `/conversations/${turn.conversationId}/artifacts`)).items).toEqual([])
})

test('history_search does not bring back what memory_search found', async () => {
  await rig.api.ok('POST', '/agents/helper/memories', { text: 'The vault opens with marjoram.' })
  const to = { thread: 'vault' }
  const steps = [['memory_search', { query: 'vault' }] as const]
  rig.model.script('look it up', (call) =>
    steps[0] ? call.callTools(...steps.splice(0)) : call.reply('Found.'),
  )
  expect(JSON.stringify(await rig.api.events(await rig.api.ask('look it up', to)))).toContain('marjoram')
  await rig.api.ask('/compact', to)
  const { reply } = await rig.api.ask(plan(rig.model, [['history_search', { query: 'marjoram found' }]]), to)
  expect(reply.match(/(?<=\] ).*/g)).toEqual(['Found.'])
})
