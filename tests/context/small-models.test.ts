/** Small windows on a plain server, whose model does not always do as it is told. */
import { afterAll, beforeEach, describe, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { isSummary, type ModelCall } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'

const service = await startToolServer((request) =>
  request.answer(`${'row '.repeat(400)}end of ${request.input.order}`),
)
afterAll(service.close)

const long = (label: string, words = 100) => `${label} ${'word '.repeat(words)}`
const tokensOf = ({ raw }: ModelCall) => JSON.stringify([raw.messages, raw.tools]).length / 4

/** As the chat templates of Gemma and Mistral have it: tool traffic aside, the two sides take turns. */
const alternates = ({ raw }: ModelCall) =>
  raw.messages
    .filter(({ role, tool_calls }) => role === 'user' || (role === 'assistant' && !tool_calls))
    .every(({ role }, place) => role === (place % 2 ? 'assistant' : 'user'))

describe('on a small model', () => {
  const tools = { allow: ['lookup', 'memory_write'], ask: ['refund'] }
  const rig = useNode(eitherDatabase, {
    agents: {
      w1000: { contextWindow: 1000 },
      w2000: { contextWindow: 2000, tools: { allow: ['memory_write'] } },
      w4000: { contextWindow: 4000, tools },
      gemma: { model: 'local/gemma' },
      mistral: { model: 'local/mistral', tools },
    },
    provider: { retries: 0 },
    tools: { lookup: service.tool('lookup', { effect: 'read' }), refund: service.tool('refund') },
  })
  beforeEach(() => {
    rig.model.otherwise()
    rig.model.summariseWith((call) => call.reply('A summary.'))
  })
  const stateOf = ({ conversationId }: { conversationId: string }) =>
    rig.api.ok('GET', `/conversations/${conversationId}/state`)

  test.each([1000, 2000])(
    'a summariser that echoes all it is given never ends a conversation on %i tokens',
    async (window) => {
      const to = { agent: `w${window}`, thread: 'echo' }
      const within = (answer: (call: ModelCall) => string) => (call: ModelCall) =>
        tokensOf(call) + (call.raw.max_tokens ?? 0) > window
          ? call.refuse(400, { code: 'context_length_exceeded' })
          : call.reply(answer(call))
      rig.model.otherwise(within(() => 'Noted.'))
      rig.model.summariseWith(within(({ raw }) => raw.messages.map(({ content }) => content).join('\n')))

      const turns = []
      for (let count = 0; count < 16; count++) turns.push(await rig.api.ask(long(`note-${count}`), to))
      expect(turns.map(({ reply, error }) => reply ?? error.code)).toEqual(Array(16).fill('Noted.'))
      expect((await stateOf(turns[0])).checkpoint.summary).toContain('left out')
      expect((await rig.api.events(turns[0])).map(({ data }) => data.code)).toContain('summary_cut')
      expect((await rig.api.ok('GET', `/agents/${to.agent}/memories`)).items).toEqual([])
    },
  )

  test('a summary that is too long is given back to be shortened, and not cut', async () => {
    const to = { agent: 'w2000', thread: 'wordy' }
    rig.model.summariseWith((call) =>
      call.reply(call.unanswered.join().includes('Wordy') ? 'Terse.' : long('Wordy', 300)),
    )
    await rig.api.ask('hello', to)
    expect((await stateOf(await rig.api.ask('/compact', to))).checkpoint?.summary).toBe('Terse.')
  })

  test('results that fit are read whole, though they set off a compaction', async () => {
    const to = { agent: 'w4000', thread: 'results' }
    for (let count = 0; count < 3; count++) await rig.api.ask(long(`note-${count}`, 130), to)
    let steps = 0
    rig.model.otherwise((call) =>
      steps++ === 0
        ? call.callTools(['lookup', { order: 'a' }], ['lookup', { order: 'b' }])
        : call.reply(`Saw ${call.results.map((result) => result.slice(-8))}.`),
    )
    const turn = await rig.api.ask('Look up both.', to)
    expect([turn.reply, (await stateOf(turn)).checkpoint?.reason]).toEqual(['Saw end of a,end of b.', 'full'])
  })

  test('collected messages reach a server that demands alternating roles', async () => {
    const to = { agent: 'gemma', thread: 'collected', mode: 'collect' }
    const held = rig.model.hold('busy')
    rig.model.otherwise((call) =>
      alternates(call)
        ? call.reply()
        : call.refuse(500, {
            message: 'Conversation roles must alternate user/assistant/user/assistant/...',
          }),
    )
    await rig.api.send('busy', to)
    const first = await held.next()
    await rig.api.send('one', to)
    const collected = await rig.api.send('two', to)
    first.reply()
    expect((await rig.api.settled(collected)).reply).toBe('re: one\n\ntwo')
    expect((await rig.api.ask('three', to)).reply).toBe('re: three')
    expect(rig.model.calls.filter((call) => call.raw.model === 'gemma' && !alternates(call))).toHaveLength(1)
  })

  test('steering that follows a tool’s result reaches such a server too', async () => {
    const to = { agent: 'mistral', thread: 'steered' }
    const held = rig.model.hold('look')
    const live = await rig.api.send('look', to)
    const first = await held.next()
    await rig.api.send('and hurry', { ...to, mode: 'steer' })
    rig.model.script('look', (call) =>
      call.refuse(400, { message: "Unexpected role 'user' after role 'tool'" }),
    )
    rig.model.otherwise((call) => (alternates(call) ? call.reply() : call.refuse(400)))
    first.callTools(['lookup', { order: 'a' }])
    expect((await rig.api.settled(live)).reply).toBe('re: and hurry')
  })

  test('steering and an approval hold across a checkpoint', async () => {
    const to = { agent: 'w4000', thread: 'approved' }
    const steps: ((call: ModelCall) => void)[] = [
      (call) => call.callTools(['refund', { order: 'r' }]),
      (call) => call.refuse(400, { code: 'context_length_exceeded' }),
      (call) => call.reply(JSON.stringify(call.raw.messages)),
    ]
    rig.model.otherwise((call) => steps.shift()?.(call))
    const live = await rig.api.send('Refund “r”.', to)
    const approval = await approvalOf(rig.api, live)
    await rig.api.send('Then thank her.', { ...to, mode: 'steer' })
    await decide(rig.api, approval, 'approve')
    expect((await ended(rig.api, live)).reply).toMatch(/A summary\..*Refund “r”\..*Then thank her\./)
    expect(rig.model.calls.findLast(isSummary)?.unanswered[0]).toContain(
      'Tool refund({"order":"r"}) gave: row',
    )
  })

  test('history_search finds no command, and no reply to one', async () => {
    const to = { agent: 'w4000', thread: 'commands' }
    for (const text of ['What is the usage of tokens?', '/usage', '/compact']) await rig.api.ask(text, to)
    const { reply } = await rig.api.ask(plan(rig.model, [['history_search', { query: 'usage tokens' }]]), to)
    expect(reply.match(/(?<=\] ).*/g)).toEqual([
      're: What is the usage of tokens?',
      'What is the usage of tokens?',
    ])
  })
})
