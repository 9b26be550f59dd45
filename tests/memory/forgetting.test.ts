import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { afterAll, describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, ended, plan } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const service = await startToolServer(({ input, answer }) =>
  input.order.startsWith('Lost') ? answer('no', 502) : answer(`${'filler '.repeat(3000)}\n${input.order}`),
)
afterAll(service.close)

const tools = { allow: ['*'] }
const parts = {
  agents: {
    helper: { tools, knowledge: ['staff', 'public'], delegation: { agents: ['expert'] } },
    expert: { tools, knowledge: ['public'] },
  },
  tools: { long: service.tool('long', { effect: 'read' }), pay: service.tool('pay') },
}

/** Each secret has words of its own, so that no test recalls another's. */
function newSecret() {
  const [topic, word] = [0, 1].map(() => `w${randomUUID().slice(0, 8)}`)
  return { topic, word, text: `The ${topic} opens with ${word}, if you turn ${topic} twice and say ${word}.` }
}

/** The model of `plan` repeats each tool result in its reply, and this summariser repeats all that it reads. */
function stepsOn(rig) {
  const use = (to: object, ...calls: [string, object][]) => rig.api.ask(plan(rig.model, calls), to)
  return {
    use,
    async remember(agent = 'helper') {
      const secret = newSecret()
      return {
        ...secret,
        agent,
        ...(await rig.api.ok('POST', `/agents/${agent}/memories`, { text: secret.text })),
      }
    },
    forget: ({ id, agent = 'helper' }) => rig.api.ok('DELETE', `/agents/${agent}/memories/${id}`),
    compact(to: object, facts = '') {
      rig.model.summariseWith((call) =>
        call.reply(call.raw.messages[1].content.replace(/(filler )+/g, '') + facts),
      )
      return rig.api.ask('/compact', to)
    },
    /** All that the model is sent during `work`, which by default is one more turn. */
    async sentDuring(to: object, work = () => rig.api.ask('And now?', to)) {
      const from = rig.model.calls.length
      await work()
      expect(rig.model.calls.length).toBeGreaterThan(from)
      return JSON.stringify(rig.model.calls.slice(from).map(({ raw }) => raw.messages))
    },
    async seenIn(turn) {
      const [call] = (await rig.api.ok('GET', `/turns/${turn.id}/calls`)).items
      return rig.api.ok('GET', `/turns/${turn.id}/calls/${call.id}/prompt`)
    },
  }
}

const newThread = () => ({ thread: randomUUID() })

test('a memory that is forgotten while a turn waits for a source of tools is not in its prompt', async (context) => {
  const connections = []
  const slow = createServer((_, response) => connections.push(response)).listen(0, '127.0.0.1')
  await once(slow, 'listening')
  context.onTestFinished(() => void slow.close().closeAllConnections())
  const mcpServers = { slow: { url: `http://127.0.0.1:${slow.address().port}/mcp` } }
  const agents = { helper: { tools: { allow: ['memory_*', 'slow_*'] } } }
  const { join, model } = await startCluster(context, hasPostgres ? 'postgres' : 'embedded', {
    agents,
    mcpServers,
  })
  const { api } = await join()
  const { remember, forget } = stepsOn({ api, model })
  const [kept, gone] = [await remember(), await remember()]
  const turn = await api.send(`Tell me of ${kept.topic} and ${gone.topic}.`)
  await until('the turn has started', async () =>
    (await api.events(turn)).some(({ type }) => type === 'turn.started'),
  )
  await forget(gone)
  await until('the source is asked', () => connections.length > 0)
  connections[0].writeHead(500).end()
  await api.settled(turn)
  const sent = JSON.stringify(model.calls.map(({ raw }) => raw))
  expect([sent.includes(kept.word), sent.includes(gone.word)]).toEqual([true, false])
})

describe.runIf(hasPostgres)('across processes', () => {
  test('a memory that memory_search returned is never sent once it is forgotten, and the inspector shows what was sent', async (context) => {
    const { spawn, model } = await startCluster(context, 'postgres', parts)
    const [{ api }] = await Promise.all([spawn('gateway'), spawn('runtime')])
    const { use, remember, forget, seenIn } = stepsOn({ api, model })
    const [to, memory] = [newThread(), await remember()]
    await use(to, ['memory_search', { query: memory.topic }])
    const before = await api.ask(`Before, of ${memory.topic}`, to)
    expect(JSON.stringify(model.calls.at(-1).raw).split(`opens with ${memory.word}`)).toHaveLength(4)
    await forget(memory)
    const after = await api.ask('After', to)
    const sent = model.calls.at(-1).raw.messages.slice(1)
    expect(JSON.stringify(sent)).not.toContain(memory.word)

    const { messages, gaps } = await seenIn(after)
    expect([messages.map(({ text }) => text), gaps]).toEqual([sent.map(({ content }) => content ?? ''), []])
    const earlier = await seenIn(before)
    const shown = JSON.stringify(earlier.messages)
    expect([earlier.gaps, shown.split('The model was sent text here').length]).toEqual([['forgotten'], 4])
    expect(shown).not.toMatch(new RegExp(`${memory.word}|Forgotten`))
  })

  test.for(['forgotten', 'handed off'])(
    'a summary that 0.1.0 wrote is withheld once its memory is %s',
    async (how, context) => {
      const { join, model, sql } = await startCluster(context, 'postgres', parts)
      const { api } = await join()
      const { use, remember, forget, compact, sentDuring } = stepsOn({ api, model })
      const [to, memory] = [newThread(), await remember()]
      await use(to, ['memory_search', { query: memory.topic }])
      await compact(to)
      await sql(
        `update turnkeep.events set data = data - 'copiesThrough' || jsonb_build_object('summary', $1::text)
       where type = 'state.checkpoint'`,
        `We found the word, ${memory.word}.`,
      )
      expect(await sentDuring(to)).toContain(memory.word)
      await compact(to)
      expect(await sentDuring(to)).toContain(memory.word)

      if (how === 'forgotten') await forget(memory)
      else {
        const turn = await use(to, ['handoff', { agent: 'expert', note: '' }])
        await until('the expert has replied', async () =>
          (await api.replies(turn)).at(-1).includes('has handed'),
        )
      }
      const sent = await sentDuring(to)
      expect([sent.includes(memory.word), sent.includes('The summary is withheld')]).toEqual([false, true])
      expect(await sentDuring(to, () => compact(to))).not.toContain(memory.word)
      expect(await sentDuring(to)).not.toMatch(new RegExp(`${memory.word}|The summary is withheld`))
    },
  )
})

onBothDatabases('a memory that is gone', (kind) => {
  const rig = useNode(kind, parts)
  const { use, remember, forget, compact, sentDuring } = stepsOn(rig)
  const idIn = ({ reply }) => /as ([\w-]{36})/.exec(reply)[1]

  /** Has the model quote a recalled memory in its reply, as it likes. */
  async function quote(to: object, { topic, text }) {
    rig.model.script(`Tell me of ${topic}`, (call) =>
      call.reply(`I know this:\n${text.toUpperCase()} Is that all?`),
    )
    await rig.api.ask(`Tell me of ${topic}`, to)
  }
  const holds = (sent: string, { word }) => sent.toLowerCase().includes(word)

  const ways = {
    'the reply that quoted it': quote,
    'a reply that history_search found': async (to, memory) => {
      await quote(to, memory)
      await compact(to)
      await use(to, ['history_search', { query: 'know' }])
    },
    'a pin, across summaries': async (to, memory) => {
      await use(
        to,
        ['memory_search', { query: memory.topic }],
        ['state_set', { key: 'lock', value: memory.text }],
      )
      await rig.api.ask('Go on', to)
      await compact(to)
      await rig.api.ask('Go on', to)
      await compact(to)
    },
    'a page of a long result': async (to, memory) => {
      const turn = await use(to, ['memory_search', { query: memory.topic }], ['long', { order: memory.text }])
      const [{ id }] = (await rig.api.ok('GET', `/conversations/${turn.conversationId}/artifacts`)).items
      await compact(to)
      await use(to, ['artifact_read', { id, offset: 20_990 }])
    },
    'the result of a child': (to, { topic, agent }) =>
      use(to, ['delegate', { agent, task: plan(rig.model, [['memory_search', { query: topic }]]) }]),
  }

  test.for(Object.keys(ways))('leaves %s', async (way) => {
    const [to, memory] = [newThread(), await remember(way.includes('child') ? 'expert' : 'helper')]
    await ways[way](to, memory)
    expect(holds(await sentDuring(to), memory)).toBe(true)
    await forget(memory)
    expect(holds(await sentDuring(to), memory)).toBe(false)
    expect(holds(await sentDuring(to, () => compact(to)), memory)).toBe(false)
    expect(holds(await sentDuring(to), memory)).toBe(false)
  })

  /** Each has the model write the memory's text, and gives a function that brings that text back later. */
  const delayedWays = {
    async 'a follow-up’s note'(to, { text }) {
      await use(to, ['follow_up', { when: '1d', note: `Remind them: ${text}` }])
      return async () => {
        const fire = `update turnkeep_queue.job set start_after = now() where data->>'name' = 'sequel'`
        await untilSent('Remind them: ', () => runSql(rig.database.url, fire))
      }
    },
    async 'a follow-up’s note, across a summary'(to, memory) {
      const bringBack = await delayedWays['a follow-up’s note'](to, memory)
      await compact(to)
      return bringBack
    },
    async 'a background child’s result'(to, { topic, text }) {
      const held = rig.model.hold(`Look up ${topic}`)
      await use(to, ['delegate', { task: `Look up ${topic}`, wait: false }])
      const call = await held.next()
      return () => untilSent('I found: ', () => call.reply(`I found: ${text}`))
    },
    async 'the arguments of a resolved call'(to, { text }) {
      const turn = await use(to, ['pay', { order: `Lost: ${text}` }])
      const [{ id }] = await actionsOf(rig.api, { turnId: turn.id })
      return async () => {
        await rig.api.ok('POST', `/actions/${id}/resolution`, { outcome: 'failed' })
        await rig.api.ask('And then?', to)
      }
    },
  }

  async function untilSent(text: string, cause: () => unknown) {
    const from = rig.model.calls.length
    await cause()
    await until('the model has it', () =>
      rig.model.calls.slice(from).some(({ raw }) => raw.messages.at(-1).content.includes(text)),
    )
  }

  /** Only there can a test make a follow-up due. */
  const onPostgres = <Case>(cases: Case[]) => test.for(kind === 'postgres' ? cases : [])

  onPostgres(Object.keys(delayedWays))('leaves %s, which comes some turns later', async (way) => {
    const [to, memory] = [newThread(), await remember()]
    await quote(to, memory)
    const bringBack = await delayedWays[way](to, memory)
    await forget(memory)
    await rig.api.ask('Meanwhile', to)
    expect(holds(await sentDuring(to, bringBack), memory)).toBe(false)
    await compact(to)
    const search = () => use(to, ['history_search', { query: 'remind found lost' }])
    expect(holds(await sentDuring(to, search), memory)).toBe(false)
  })

  onPostgres(['a follow-up’s note'])('stays in %s if the model has been given it anew', async () => {
    const [to, memory] = [newThread(), await remember()]
    await quote(to, memory)
    await forget(memory)
    await rig.api.ask('Meanwhile', to)
    await rig.api.ok('POST', '/agents/helper/memories', { text: memory.text })
    await quote(to, memory)
    await (await delayedWays['a follow-up’s note'](to, memory))()
    expect(rig.model.calls.at(-1).raw.messages.at(-1).content).toContain(`Remind them: ${memory.text}`)
  })

  test('leaves the calls that wrote it, however short it is, and what replaced it stays whole', async () => {
    const to = { ...newThread(), user: 'ann' }
    const first = idIn(await use(to, ['memory_write', { text: 'PIN 7391' }]))
    const second = idIn(
      await use(to, ['memory_correct', { id: first, text: 'Ann drinks oolong at breakfast' }]),
    )
    await use(to, [
      'memory_write',
      { text: 'Ann drinks oolong at breakfast and at night', supersedes: second },
    ])
    const sent = await sentDuring(to)
    expect([sent.includes('PIN 7391'), sent.match(/Ann drinks[\w ]*/g)]).toEqual([
      false,
      ['Ann drinks oolong at breakfast and at night'],
    ])
  })

  test('is in no summary that was written while it stood, and neither history nor artifacts bring it back', async () => {
    const [to, memory, written] = [newThread(), await remember(), newSecret()]
    await quote(to, memory)
    const turn = await use(
      to,
      ['memory_search', { query: memory.topic }],
      ['memory_write', { text: written.text }],
      ['long', { order: memory.text }],
    )
    const [{ id }] = (await rig.api.ok('GET', `/conversations/${turn.conversationId}/artifacts`)).items
    const summarised = await sentDuring(to, () => compact(to))
    expect([holds(summarised, memory), holds(summarised, written)]).toEqual([false, false])

    await forget(memory)
    const { reply } = await use(
      to,
      ['history_search', { query: 'know' }],
      ['artifact_read', { id, offset: 21_001 + memory.text.indexOf(memory.word) }],
    )
    expect(reply).toMatch(
      /I know this:\n\[Forgotten or withheld\.\]\. Is that all\?\n\[Forgotten or withheld\.\]\.\n\n\[The end/,
    )
    expect((await use(to, ['history_search', { query: memory.word }])).reply).toBe('Nothing matches.')
  })

  test('is not saved again by a summariser that reads what the person said', async () => {
    const [to, secret] = [{ ...newThread(), user: 'bob' }, newSecret()]
    await forget({ id: idIn(await use(to, ['memory_write', { text: secret.text }])) })
    await compact(to, `<remember>Bob’s word is ${secret.word}.</remember>`)
    expect((await rig.api.ok('GET', `/agents/helper/memories?q=${secret.word}`)).items).toEqual([])
  })

  test('leaves the summary whose compaction saved it', async () => {
    const [to, secret] = [{ ...newThread(), user: 'cy' }, newSecret()]
    await rig.api.ask(secret.text, to)
    await compact(to, `<remember>${secret.text}</remember>`)
    await forget((await rig.api.ok('GET', `/agents/helper/memories?q=${secret.word}`)).items[0])
    expect(holds(await sentDuring(to), secret)).toBe(false)
  })

  test('is not in the second try of a model call', async () => {
    const memory = await remember()
    const held = rig.model.hold(memory.topic)
    const turn = await rig.api.send(memory.topic)
    const first = await held.next()
    await forget(memory)
    first.refuse(503)
    const second = await held.next()
    second.reply()
    expect([first, second].map(({ raw }) => holds(JSON.stringify(raw), memory))).toEqual([true, false])
    await ended(rig.api, turn)
  })

  test('can be said again, by a person or a tool, and later prompts only grow', async () => {
    const [to, memory] = [newThread(), await remember()]
    await quote(to, memory)
    await forget(memory)
    await rig.api.ask(memory.text, to)
    const first = rig.model.calls.at(-1).raw.messages
    await rig.api.ask('And now?', to)
    const second = rig.model.calls.at(-1).raw.messages
    expect(second.slice(0, first.length)).toEqual(first)
    expect(second.filter(({ content }) => holds(content, memory)).map(({ role }) => role)).toEqual([
      'user',
      'assistant',
    ])
  })

  test('a handoff passes on the conversation, and none of what only the first agent may read', async () => {
    const [to, memory, staff, open] = [newThread(), await remember(), newSecret(), newSecret()]
    await rig.api.ok('POST', '/knowledge/documents', {
      collection: 'staff',
      name: 'staff.md',
      text: staff.text,
    })
    await rig.api.ok('POST', '/knowledge/documents', {
      collection: 'public',
      name: 'public.md',
      text: open.text,
    })
    const query = `${memory.topic} ${staff.topic} ${open.topic}`
    async function readEverything() {
      await rig.api.ask(query, to)
      return use(
        to,
        ['memory_search', { query }],
        ['knowledge_search', { query }],
        ['state_set', { key: 'found', value: `${memory.text} ${staff.text}` }],
        ['state_set', { key: 'order', value: 'A-1001' }],
        ['long', { order: `${memory.text} ${staff.text}` }],
      )
    }
    const turn = await readEverything()
    await compact(to)
    await readEverything()
    const [{ id }] = (await rig.api.ok('GET', `/conversations/${turn.conversationId}/artifacts`)).items
    const held = (sent: string) => [memory, staff, open].map((secret) => holds(sent, secret))
    expect(held(await sentDuring(to))).toEqual([true, true, true])

    await use(to, ['handoff', { agent: 'expert', note: `Mind this: ${staff.text}` }])
    await until('the expert has replied', async () =>
      (await rig.api.replies(turn)).at(-1).includes('has handed'),
    )
    const first = JSON.stringify(rig.model.calls.at(-1).raw.messages)
    expect([...held(first), first.includes('order: A-1001')]).toEqual([false, false, true, true])
    const search = () => use(to, ['history_search', { query }], ['artifact_read', { id, offset: 20_990 }])
    expect(held(await sentDuring(to, search))).toEqual([false, false, true])
    expect(held(await sentDuring(to, () => compact(to))).slice(0, 2)).toEqual([false, false])
    expect(held(await sentDuring(to, search))).toEqual([false, false, true])
  })
})
