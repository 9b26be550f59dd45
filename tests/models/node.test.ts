/** A whole node on each provider. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { allTypes, strict } from '../rig/strict-providers.ts'
import { type StrictServer, startStrictServer } from '../rig/strict-server.ts'

let server: StrictServer
beforeAll(async () => {
  server = await startStrictServer()
})
afterAll(() => server.close())

describe('an agent', () => {
  const agentOn = (type) => [
    type,
    { model: `${type}/${strict[type].model}`, tools: { allow: ['demo_refund'] } },
  ]
  const rig = useNode(eitherDatabase, () => ({
    providers: { ...server.providers({}, allTypes), demo: { type: 'demo' } },
    agents: Object.fromEntries(allTypes.map(agentOn)),
  }))

  test.each(allTypes)('on %s reasons, calls tools, and carries on the conversation', async (agent) => {
    server.script('refund', (call) => {
      if (call.results.length > 0) return call.answer({ reasoning: 'Done.', text: call.results.join('\n') })
      call.answer({
        reasoning: 'Hm.',
        calls: [['demo_refund', { order: 'A-7', amount: 5 }], ['no such.tool']],
      })
    })
    const { conversationId, reply } = await rig.api.ask('A refund, please', { agent })
    expect(reply).toMatch(/A-7[\s\S]*no such\.tool/)
    expect((await rig.api.ask('Thanks', { conversationId })).reply).toMatch(/^re: [\s\S]*Thanks/)
    expect(server.calls.at(-1).type).toBe(agent)
    expect(server.calls.at(-1).transcript.filter(({ role }) => role === 'tool')).toHaveLength(2)
    expect(server.objections).toEqual([])
  })
})
