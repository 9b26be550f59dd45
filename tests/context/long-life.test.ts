/** Whole nodes against a server that refuses whatever a vendor would. */

import sharp from 'sharp'
import { expect, onTestFinished, test } from 'vitest'
import { newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { approvalOf, decide, ended } from '../rig/plans.ts'
import { type ProviderType, providerTypes, strict } from '../rig/strict-providers.ts'
import { type StrictCall, startStrictServer } from '../rig/strict-server.ts'

const isSummary = ({ text }: StrictCall) => text.includes('<transcript>')
const modelOf = (type: ProviderType) => `${type}/${strict[type].model}`

async function setUp(options = {}) {
  const [server, database] = [await startStrictServer(options), await newDatabase(eitherDatabase)]
  let node: Awaited<ReturnType<typeof startInProcess>> | undefined
  onTestFinished(() => node?.stop().then(server.close))
  /** Stops the node, if there is one, and starts another with these agents. */
  async function restart(agents: object) {
    await node?.stop()
    node = await startInProcess(database, { providers: server.providers({ retries: 0 }), agents })
    return node.api
  }
  return { server, restart }
}

test('signed reasoning is replayed after a restart, and left out after a change of model or a compaction', async () => {
  const { server, restart } = await setUp()
  const signing = ['openai', 'anthropic', 'google'] as const
  const agents = (shift: number) =>
    Object.fromEntries(
      signing.map((type, index) => [
        type,
        { model: modelOf(signing[(index + shift) % 3]), reasoning: 'low', tools: { ask: ['state_set'] } },
      ]),
    )
  let pins = 0
  server.fallback((call) => {
    if (isSummary(call) || call.results.length > 0)
      call.answer({ reasoning: 'Enough.', text: `replayed ${call.replayed > 0}` })
    else
      call.answer({
        reasoning: 'I should pin it.',
        calls: [['state_set', { key: 'k', value: `v${++pins}` }]],
      })
  })

  /** Each agent reasons and calls; the node restarts with `shift` while the calls wait for approval. */
  async function acrossRestart(before: number, after: number) {
    let api = await restart(agents(before))
    const turns = await Promise.all(signing.map((agent) => api.send('pin it', { agent, thread: 't' })))
    const approvals = await Promise.all(turns.map((turn) => approvalOf(api, turn)))
    api = await restart(agents(after))
    for (const approval of approvals) await decide(api, approval, 'approve')
    return {
      api,
      replies: (await Promise.all(turns.map((turn) => ended(api, turn)))).map(({ reply }) => reply),
    }
  }
  expect((await acrossRestart(0, 0)).replies).toEqual(Array(3).fill('replayed true'))
  const { api, replies } = await acrossRestart(0, 1)
  expect(replies).toEqual(Array(3).fill('replayed false'))

  server.script('afterwards', (call) => call.reply(`replayed ${call.replayed > 0}`))
  for (const agent of signing) {
    await api.ask('/compact', { agent, thread: 't' })
    expect((await api.ask('afterwards', { agent, thread: 't' })).reply).toBe('replayed false')
  }
  expect(server.objections).toEqual([])
})

test('reasoning that its provider stops taking is left out from then on, and is in no event', async () => {
  const { server, restart } = await setUp()
  const api = await restart({ helper: { model: modelOf('anthropic'), reasoning: 'low' } })
  server.fallback((call) => call.answer({ reasoning: 'Old thought.', text: 'Fine.' }))
  const turn = await api.ask('one', { thread: 't' })
  server.fallback((call) =>
    JSON.stringify(call.body).includes('Old thought.')
      ? call.refuse(400)
      : call.answer({ reasoning: 'New thought.', text: 'Fine.' }),
  )
  for (const text of ['two', 'three']) expect((await api.ask(text, { thread: 't' })).reply).toBe('Fine.')
  expect([server.calls.map(({ replayed }) => replayed), server.objections]).toEqual([[0, 1, 0, 1], []])
  expect(JSON.stringify(await api.events(turn))).not.toContain('thought')
})

test('an attached image and PDF go to the models that take them, and only their names to the others', async () => {
  const { server, restart } = await setUp()
  const api = await restart(Object.fromEntries(providerTypes.map((type) => [type, { model: modelOf(type) }])))
  const chart = await sharp({ create: { width: 9, height: 9, channels: 3, background: 'teal' } })
    .png()
    .toBuffer()
  const attachments = [
    { name: 'chart.png', mediaType: 'image/png', data: chart.toString('base64') },
    { name: 'terms.pdf', mediaType: 'application/pdf', data: btoa('%PDF-1.7 the pages') },
  ]
  for (const agent of providerTypes) {
    expect((await api.ask('look', { agent, attachments })).status).toBe('completed')
    const sent = JSON.stringify(server.calls.at(-1)?.body)
    expect(
      attachments.map(({ name, data }) => [sent.includes(name), sent.includes(data)]),
      agent,
    ).toEqual(Array(2).fill([true, agent !== 'openai-compatible']))
  }
})

test('2,000 turns on an 8,000-token window all complete, and the last holds a fact pinned in the first', {
  timeout: 600_000,
}, async () => {
  const { server, restart } = await setUp({ contextWindow: 8000, keep: false })
  const api = await restart({
    helper: {
      model: modelOf('anthropic'),
      contextWindow: 8000,
      reasoning: 'low',
      tools: { allow: ['state_set'] },
    },
  })
  const fact = 'The launch code is “violet-7”.'
  let [summaries, without] = [0, 0]
  server.fallback((call) => {
    if (isSummary(call)) return call.reply(`Summary ${++summaries}, which forgets the code.`)
    const count = Number(/message (\d+)\./.exec(call.text)?.[1])
    without += Number(count > 1 && !JSON.stringify(call.body).includes(fact))
    if (count % 50 !== 1 || call.results.length > 0)
      return call.answer({ reasoning: 'Simple.', text: `Reply ${count}.` })
    call.answer({
      reasoning: 'Pin it.',
      calls: [['state_set', count === 1 ? { key: 'code', value: fact } : { key: 'at', value: `${count}` }]],
    })
  })

  for (let batch = 0; batch < 20; batch++) {
    const receipts = []
    for (let count = batch * 100 + 1; count <= batch * 100 + 100; count++) {
      receipts.push(
        await api.send(`This is message ${count}. ${'Some more words. '.repeat(count % 30)}`, {
          thread: 'year',
          mode: 'followup',
        }),
      )
    }
    expect((await api.settled(receipts.at(-1))).reply).toBe(`Reply ${batch * 100 + 100}.`)
    const { items } = await api.ok('GET', `/conversations/${receipts[0].conversationId}/turns?limit=100`)
    expect(items.filter(({ status }: { status: string }) => status === 'completed')).toHaveLength(100)
  }
  expect([without, server.objections, summaries > 50]).toEqual([0, [], true])
  expect(JSON.stringify(server.calls[0]?.body)).toContain(`code: ${fact}`)
})
