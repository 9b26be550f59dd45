/** A held main thread answers nothing, so each test has a neighbour finish while the costly work is still under way. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, type TestContext, test } from 'vitest'
import { peakMb } from '../../bench/usage.ts'
import { startCluster } from '../rig/cluster.ts'
import { actionsOf, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import {
  COSTLY_ARGUMENTS,
  COSTLY_TOOL_INPUT,
  cardOf,
  customers,
  HYPHENATED_NAME,
  listOf,
  SLOW_PATTERN,
} from './costly.ts'

async function startNode(context: TestContext) {
  const server = await startToolServer()
  context.onTestFinished(server.close)
  const tools = { allow: '*' }
  const { model, spawn } = await startCluster(context, 'postgres', {
    agents: { helper: { tools, contextWindow: 400_000 }, other: { workspace: 'other', tools } },
    tools: {
      check: server.tool('check', { input: COSTLY_TOOL_INPUT, effect: 'read' }),
      list: server.tool('list', { sensitive: ['card'] }),
    },
    builtin: { webFetch: { allowPrivate: '127.0.0.1' } },
  })
  const node = await spawn()
  return { model, server, api: node.api, pid: Number(node.child.pid) }
}

describe('a node', () => {
  test('ends the checks of slow arguments with errors, and answers a neighbour meanwhile', async (context) => {
    const { model, api } = await startNode(context)
    const slow = []
    for (const input of Object.values(COSTLY_ARGUMENTS))
      slow.push(await api.send(plan(model, [['check', input]])))
    await until('the slow pattern is being checked', async () => (await actionsOf(api, slow[0])).length > 0)
    expect((await api.ask('Hello', { agent: 'other' })).reply).toBe('re: Hello')

    const [pattern, ...others] = await Promise.all(slow.map(api.settled))
    expect(pattern).toMatchObject({ attempt: 1, reply: expect.stringContaining('could not be checked') })
    for (const turn of others)
      expect(turn).toMatchObject({
        attempt: 1,
        reply: expect.stringMatching(/^Error: .*The tool did not run/),
      })
  })

  test('refuses six 14 MB bodies of empty objects without building them', async (context) => {
    const { api, pid } = await startNode(context)
    const user = await api.as('user', { user: 'ann' })
    const [body, before] = [listOf('{}', 14_000_000), peakMb(pid)]
    const answers = await Promise.all(
      Array.from({ length: 6 }, () => user.request('POST', '/messages', body)),
    )
    for (const { status, body } of answers)
      expect([status, body.detail]).toEqual([400, expect.stringContaining('more than 100000 values')])
    // The bodies are 84 MB, and are held as chunks, whole and as text. Building just one takes over 300 MB more.
    expect(peakMb(pid) - before).toBeLessThan(300)
  })

  test('masks a sensitive field in a 14 MB result, and serves requests meanwhile', async (context) => {
    const { model, server, api } = await startNode(context)
    const held = server.hold('all')
    const turn = await api.send(plan(model, [['list', { order: 'all' }]]))
    const request = await held.next()
    request.answer(customers())
    await once(request.response, 'finish')
    let served = 0
    while ((await actionsOf(api, turn))[0].status === 'running') served++
    expect(served).toBeGreaterThan(20)

    await api.settled(turn)
    const [{ id }] = (await api.events(turn)).find(({ type }) => type === 'tool.result').data.artifacts
    const stored = await (
      await fetch(`${api.url}/api/v1/artifacts/${id}/content`, { headers: api.headers })
    ).text()
    expect(stored.slice(-40)).toContain('"note":"Paid with [redacted]."')
    expect(stored.includes(cardOf(7))).toBe(false)
  })

  test('converts another workspace’s page while one user has 48 slow schemas waiting', async (context) => {
    const { model, api } = await startNode(context)
    const site = createServer((_, response) =>
      response.setHeader('content-type', 'text/html').end('<h1>News</h1>'),
    )
    await once(site.listen(0, '127.0.0.1'), 'listening')
    context.onTestFinished(() => void site.close())
    model.otherwise((call) => call.reply(JSON.stringify(HYPHENATED_NAME)))
    const user = await api.as('user', { user: 'ann' })
    const outputSchema = { type: 'string', pattern: SLOW_PATTERN }
    const flood = await Promise.all(Array.from({ length: 48 }, () => user.send('Name?', { outputSchema })))
    await until('all have their replies to check', () => model.calls.length === 48)

    const fetching = plan(model, [['web_fetch', { url: `http://127.0.0.1:${site.address().port}/` }]])
    expect((await api.ask(fetching, { agent: 'other' })).reply).toContain('# News')
    const turns = await Promise.all(flood.map(api.turn))
    expect(turns.filter(({ status }) => status === 'running').length).toBeGreaterThan(24)
  })
})
