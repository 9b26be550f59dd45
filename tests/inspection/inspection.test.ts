import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'

onBothDatabases('inspecting a turn', (kind) => {
  const rig = useNode(kind, {
    provider: { models: { 'test-model': { price: { input: 1, output: 2 } } } },
    agents: {
      helper: { tools: { allow: ['delegate', 'memory_search'], ask: ['memory_write'] } },
      careless: { instructions: `The key is ${SERVER_TOKEN}.` },
    },
  })
  const timeline = ({ turnId }, api = rig.api) => api.ok('GET', `/turns/${turnId}/timeline`)
  async function prompts(turn, api = rig.api) {
    const calls = (await timeline(turn, api)).spans.filter((span) => span.kind === 'model')
    return Promise.all(
      calls.map(({ call }) => api.ok('GET', `/turns/${turn.turnId}/calls/${call.id}/prompt`)),
    )
  }
  async function run(text: string, fields = {}) {
    const receipt = await rig.api.send(text, fields)
    await ended(rig.api, receipt)
    return receipt
  }

  test('its timeline has its queueing, attempts, calls, approval and child, and what they spent', async () => {
    const text = plan(
      rig.model,
      [['memory_write', { text: 'Tea at four.' }]],
      [['delegate', { task: 'Count' }]],
    )
    const turn = await rig.api.send(text)
    const approval = await approvalOf(rig.api, turn)
    expect(
      (await timeline(turn)).spans
        .filter(({ endedAt }) => endedAt === null)
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(['approval', 'tool', 'wait'])
    await decide(rig.api, approval, 'approve')
    const done = await ended(rig.api, turn)

    const { spans, spent, spentForIt, messages } = await timeline(turn)
    const of = (...kinds: string[]) => spans.filter((span) => kinds.includes(span.kind))
    const phases = of('queue', 'attempt', 'wait')
    expect(phases.slice(0, 5)).toMatchObject([
      { kind: 'queue', reason: null, startedAt: done.createdAt },
      { kind: 'attempt', attempt: 1 },
      { kind: 'wait', for: 'approval' },
      { kind: 'queue', reason: 'woken' },
      { kind: 'attempt', attempt: 2 },
    ])
    expect(phases.at(-1).endedAt).toBe(done.endedAt)
    expect(of('tool').map(({ action }) => [action.tool, action.status])).toEqual([
      ['memory_write', 'succeeded'],
      ['delegate', 'succeeded'],
    ])
    expect(of('approval')).toMatchObject([
      { approvalId: approval.id, status: 'approved', by: { name: 'server' } },
    ])
    expect(of('child')).toMatchObject([{ agent: 'helper', status: 'completed' }])
    expect(spans.filter(({ endedAt }) => endedAt === null)).toEqual([])
    const responses = (await rig.api.events(turn)).filter(({ type }) => type === 'model.response')
    expect(of('model').map(({ responseSeq }) => responseSeq)).toEqual(responses.map(({ seq }) => seq))
    expect(spent.calls).toBe(3)
    expect(spent.cost).toBeCloseTo((spent.inputTokens + 2 * spent.outputTokens) / 1e6, 9)
    expect(spentForIt.calls).toBe(1)
    expect(messages).toMatchObject([{ text }])

    const outline = await rig.api.ok('GET', `/conversations/${turn.conversationId}/outline`)
    expect(outline.items).toMatchObject([{ id: turn.turnId, opening: text, spent }])
    const { conversationId: child } = of('child')[0]
    expect((await rig.api.ok('GET', `/conversations/${child}/tree`)).items).toMatchObject([
      { id: turn.conversationId, parentId: null, spent },
      { id: child, parentId: turn.conversationId, status: 'completed', spent: spentForIt },
    ])
  })

  test('each rebuilt prompt is what the provider received, before and after a compaction', async () => {
    const thread = randomUUID()
    const from = rig.model.calls.length
    const turns = [await run(plan(rig.model, [['memory_search', { query: 'anything' }]]), { thread })]
    for (const text of ['And then?', '/compact', 'Go on.']) turns.push(await run(text, { thread }))
    const rebuilt = (await Promise.all(turns.map((turn) => prompts(turn)))).flat()
    const sent = rig.model.calls.slice(from).map(({ raw }) => raw)

    expect(rebuilt.map(({ gaps }) => gaps)).toEqual([[], [], [], ['summary'], []])
    for (const [index, { instructions, tools, messages, gaps }] of rebuilt.entries()) {
      const [system, ...rest] = sent[index].messages
      expect(instructions).toBe(system.content)
      expect(tools.map(({ name }) => name)).toEqual(
        (sent[index].tools ?? []).map((tool) => tool.function.name),
      )
      if (gaps.length > 0) continue
      expect(messages.map(({ role, text }) => [role, text])).toEqual(
        rest.map(({ role, content }) => [role, content ?? '']),
      )
    }
  })

  test('a prompt shows no memory to a viewer, and no forgotten one to anybody', async () => {
    const { id } = await rig.api.ok('POST', '/agents/helper/memories', {
      text: 'The zebra is called Quagmire.',
    })
    const thread = randomUUID()
    await run('What is the zebra called?', { thread })
    const turn = await run(plan(rig.model, [['memory_search', { query: 'zebra' }]]), { thread })
    const read = async (api = rig.api) => {
      const { messages, gaps } = (await prompts(turn, api)).at(-1)
      return { mentions: messages.filter(({ text }) => text.includes('Quagmire')).length, gaps }
    }
    expect(await read()).toEqual({ mentions: 2, gaps: [] })
    expect(await read(await rig.api.as('viewer'))).toEqual({ mentions: 0, gaps: ['memories'] })
    await rig.api.ok('DELETE', `/agents/helper/memories/${id}`)
    expect(await read()).toEqual({ mentions: 0, gaps: ['forgotten'] })
  })

  test('a prompt holds no secret of the server, and a call is found only through its own turn', async () => {
    const turn = await run('Hello', { agent: 'careless' })
    const [prompt] = await prompts(turn)
    expect(prompt.instructions).toMatch(/^The key is /)
    expect(JSON.stringify(prompt)).not.toContain(SERVER_TOKEN)
    const other = await run('Hello')
    for (const callId of [prompt.call.id, 'nonsense'])
      expect((await rig.api.request('GET', `/turns/${other.turnId}/calls/${callId}/prompt`)).status).toBe(404)
  })
})
