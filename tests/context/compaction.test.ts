import { afterAll, beforeEach, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { isSummary, type ModelCall } from '../rig/model-server.ts'
import { approvalOf, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'

const service = await startToolServer((request) =>
  request.answer(`${request.input.order} ${'row '.repeat(400)}`),
)
afterAll(service.close)

const config = {
  agents: {
    helper: {
      contextWindow: 4000,
      tools: { allow: ['lookup', 'state_set', 'memory_write'], ask: ['refund'] },
    },
    plain: { contextWindow: 4000 },
    optimist: { contextWindow: 200_000 },
  },
  provider: { retries: 0 },
  tools: { lookup: service.tool('lookup', { effect: 'read' }), refund: service.tool('refund') },
}

const long = (label: string) => `${label} ${'word '.repeat(200)}`

onBothDatabases('compaction', (kind) => {
  const rig = useNode(kind, config)
  beforeEach(() => rig.model.summariseWith((call) => call.reply('A summary.')))

  const stateOf = ({ conversationId }: { conversationId: string }) =>
    rig.api.ok('GET', `/conversations/${conversationId}/state`)
  const lastPrompt = () => JSON.stringify(rig.model.calls.findLast((call) => !isSummary(call))?.raw.messages)

  /** Sends long messages until `isDone` says so of a turn. */
  async function talk(to: object, isDone: (turn: { conversationId: string; status: string }) => unknown) {
    for (let count = 0; count < 20; count++) {
      const turn = await rig.api.ask(long(`note-${count}`), to)
      if (await isDone(turn)) return turn
    }
    throw new Error('It never happened')
  }
  const untilCompacted = (to: object) => talk(to, async (turn) => (await stateOf(turn)).checkpoint)

  test('comes before the window fills, keeps pins and policy, saves what matters, and loses nothing', async () => {
    const to = { thread: 'full', user: 'ann' }
    rig.model.summariseWith((call) =>
      call.reply('They talked.\n<remember>Ann is allergic to kiwi.</remember>'),
    )
    await rig.api.ask('My locker is number 5150.', to)
    await rig.api.ask(
      plan(rig.model, [['state_set', { key: 'deadline', value: 'Friday, “17:00” sharp' }]]),
      to,
    )
    const turn = await untilCompacted(to)

    expect(await stateOf(turn)).toMatchObject({ checkpoint: { reason: 'full', summary: 'They talked.' } })
    expect(lastPrompt()).toContain('deadline: Friday, “17:00” sharp')
    expect(lastPrompt()).not.toContain('5150')
    const side = rig.model.calls.filter(isSummary).map(({ raw }) => JSON.stringify(raw))
    expect([
      side.some((body) => body.includes('5150')),
      side.some((body) => /You help\.|"tools"/.test(body)),
    ]).toEqual([true, false])
    const { items: calls } = await rig.api.ok('GET', `/turns/${turn.id}/calls`)
    expect(calls.map(({ purpose }: { purpose: string }) => purpose)).toContain('summary')

    expect((await rig.api.events(turn))[0]?.data.text).toBe('My locker is number 5150.')
    expect(
      (await rig.api.ask(plan(rig.model, [['history_search', { query: 'Locker?' }]]), to)).reply,
    ).toContain('5150')
    await rig.api.ask('Who is allergic?', { user: 'ann' })
    expect(lastPrompt()).toContain('kiwi')
    await rig.api.ask('Who is allergic?', { user: 'bob' })
    expect(lastPrompt()).not.toContain('kiwi')
    // The summary says nothing of asking first.
    expect(
      (await approvalOf(rig.api, await rig.api.send(plan(rig.model, [['refund', { order: 'r' }]]), to))).tool,
    ).toBe('refund')
  })

  test.each([
    ['nothing', (call: ModelCall) => call.finish()],
    ['cut-off text', (call: ModelCall) => [call.say('They beg'), call.finish('length')]],
    ['a 500', (call: ModelCall) => call.refuse(500)],
  ])('saves no checkpoint when the summariser gives %s, says so, and heals', async (thread, answer) => {
    const to = { thread, agent: 'plain' }
    rig.model.summariseWith(answer)
    const turn = await talk(to, ({ status }) => status === 'failed')
    expect([turn.error.code, (await stateOf(turn)).checkpoint]).toEqual(['compaction_failed', null])
    expect(lastPrompt()).toContain('note-0')
    expect(
      (await rig.api.events(turn)).filter(({ type }) => type === 'diagnostic').at(-1)?.data.detail,
    ).toMatch(/^No checkpoint/)

    const read: string[] = []
    rig.model.summariseWith((call) => [read.push(...call.unanswered), call.reply('Healed.')])
    expect((await rig.api.ask('better?', to)).reply).toBe('re: better?')
    expect([read.join().includes('note-0'), lastPrompt().includes('Healed.')]).toEqual([true, true])
  })

  test('follows a provider’s overflow, in pieces that the real window takes', async () => {
    const to = { thread: 'overflow', agent: 'optimist' }
    const labels = Array.from({ length: 8 }, (_, index) => `part-${index}`)
    for (const label of labels) await rig.api.ask(long(label), to)
    const read: string[] = []
    const within = (answer: (call: ModelCall) => void) => (call: ModelCall) =>
      JSON.stringify(call.raw).length > 6000
        ? call.refuse(400, { code: 'context_length_exceeded' })
        : answer(call)
    rig.model.summariseWith(
      within((call) => [read.push(...call.unanswered), call.reply(`Summary ${read.length}.`)]),
    )
    rig.model.script(
      'one more',
      within((call) => call.reply()),
    )

    const turn = await rig.api.ask('one more', to)
    expect([turn.reply, read.length > 2]).toEqual(['re: one more', true])
    expect(labels.filter((label) => !read.join().includes(label))).toEqual([])
    expect(read[1]).toContain('Summary 1.')
    expect((await stateOf(turn)).checkpoint).toMatchObject({
      reason: 'overflow',
      summary: `Summary ${read.length}.`,
    })
  })

  test('within a long turn keeps its request word for word, pairs its calls, and digests their results', async () => {
    const request = 'Look up all twelve orders, “exactly”.'
    const read: string[] = []
    rig.model.summariseWith((call) => [read.push(...call.unanswered), call.reply('Some are looked up.')])
    let asked = 0
    rig.model.otherwise((call) => {
      const { messages } = call.raw
      const ids = messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? [])
      const isValid =
        messages[1]?.role === 'user' &&
        `${ids}` === `${messages.flatMap((message) => message.tool_call_id ?? [])}`
      if (!isValid || !JSON.stringify(messages).includes(request) || JSON.stringify(call.raw).length > 16_000)
        return call.refuse(400)
      return asked < 12
        ? call.callTools(['lookup', { order: `o${++asked}` }], ['lookup', { order: `o${++asked}` }])
        : call.reply('All done.')
    })
    const turn = await rig.api.ask(request).finally(() => rig.model.otherwise())
    expect([turn.reply, read.length > 1]).toEqual(['All done.', true])
    const digests = read.join('\n').match(/^Tool lookup\({"order":"(o\d+)"}\) gave: \1 .*/gm) ?? []
    expect(digests.length).toBeGreaterThan(5)
    expect(Math.max(...digests.map(({ length }) => length))).toBeLessThan(500)
  })
})
