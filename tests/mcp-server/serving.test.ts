/** `/mcp`, as the SDK's own client uses it. Its requests go to two gateways in turn, as behind a load balancer. */
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newDatabase } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { decide, ended, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

describe.runIf(hasPostgres)('on two gateways', () => {
  let model: Awaited<ReturnType<typeof startModelServer>>
  let service: Awaited<ReturnType<typeof startToolServer>>
  let nodes: Awaited<ReturnType<typeof startInProcess>>[]
  let join: (parts?: object) => ReturnType<typeof startInProcess>
  let api: Api

  beforeAll(async () => {
    model = await startModelServer()
    service = await startToolServer()
    const tools = {
      look: service.tool('look', { effect: 'read' }),
      refund: service.tool('refund'),
      hr: service.tool('hr', { auth: { type: 'token' } }),
    }
    const policy = { allow: ['look', 'hr', 'ask_user', 'delegate'], ask: ['refund'] }
    const agents = { helper: { description: 'Knows the orders.', tools: policy }, other: {} }
    const database = await newDatabase('postgres')
    join = (parts) => startInProcess(database, configFor(model, { tools, agents, ...parts }), 'gateway')
    nodes = [await startInProcess(database, configFor(model, { tools, agents })), await join()]
    api = nodes[0].api
  })
  afterAll(async () => {
    await Promise.all(nodes.map((node) => node.stop()))
    await Promise.all([model.close(), service.close()])
    expect(nodes.flatMap(({ logs }) => logs).filter((line) => JSON.parse(line).level >= 50)).toEqual([])
  })

  async function connect(
    { headers }: { headers: Record<string, string> },
    urls = nodes.map(({ url }) => url),
  ) {
    let requests = 0
    const client = new Client({ name: 'editor', version: '1' })
    const transport = new StreamableHTTPClientTransport(new URL(`${urls[0]}/mcp`), {
      requestInit: { headers },
      fetch: (_, init) => fetch(`${urls[init.method === 'POST' ? requests++ % urls.length : 0]}/mcp`, init),
    })
    await client.connect(transport)
    onTestFinished(() => client.close())
    // The client then checks each result against its tool's output schema.
    const { tools } = await client.listTools()
    async function call(name: string, input: object, options?: object) {
      const result = await client.callTool({ name, arguments: input }, undefined, options)
      return { ...result.structuredContent, isError: result.isError, text: result.content[0].text }
    }
    return { client, tools, call }
  }
  const asPerson = async (user: string, fields = {}) => connect(await api.as('user', { user, ...fields }))

  const post = (body: unknown, headers: object, url = api.url) =>
    fetch(`${url}/mcp`, {
      method: 'POST',
      headers: {
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        ...headers,
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    })
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' }

  test('a token is offered its own agents, without their instructions, and can call no other', async () => {
    const { tools, call } = await asPerson('ada', { agents: ['helper'] })
    expect(tools.map(({ name }) => name)).toEqual(['helper', 'turnkeep_result', 'turnkeep_cancel'])
    expect(tools[0].description).toContain('Knows the orders.')
    expect(JSON.stringify(tools)).not.toContain('You help.')
    await expect(call('other', { message: 'hi' })).rejects.toThrow('no tool named "other"')
  })

  test('a call is a turn of the token’s person, whose conversation only that person continues', async () => {
    const [ada, bob] = [await asPerson('ada', { agents: ['helper', 'other'] }), await asPerson('bob')]
    const first = await ada.call('helper', { message: 'first' })
    expect(first).toMatchObject({
      status: 'completed',
      reply: 're: first',
      text: 're: first',
      isError: false,
    })
    expect((await api.turn(first)).principal).toMatchObject({ user: 'ada', role: 'user' })
    const { conversationId, turnId } = first
    await ada.call('helper', { message: 'second', conversationId })
    expect(await api.replies(first)).toEqual(['re: first', 're: second'])
    expect((await ada.call('helper', { message: 'third' })).conversationId).not.toBe(conversationId)

    const refusals = [
      await bob.call('helper', { message: 'mine', conversationId }),
      await bob.call('turnkeep_result', { turnId }),
      await bob.call('turnkeep_cancel', { turnId }),
    ]
    expect(refusals).toEqual(
      Array(3).fill({ isError: true, text: expect.stringContaining('This token sees no') }),
    )
    expect((await ada.call('other', { message: 'x', conversationId })).text).toContain('is with "helper"')
  })

  test('progress names the turn and its tools, and none of their arguments or results', async () => {
    const { call } = await asPerson('ada')
    const held = service.hold('A-17')
    const seen: { progress: number; message: string }[] = []
    const message = plan(model, [['look', { order: 'A-17' }]])
    const calling = call('helper', { message }, { onprogress: (each) => seen.push(each) })
    await until('the tool is reported', () => seen.some((each) => each.message === 'Calling look.'))
    ;(await held.next()).answer('a secret')
    const { turnId } = await calling
    expect(seen[0].message).toContain(turnId)
    expect(seen.map(({ progress }) => progress)).toEqual(seen.map((_, index) => index + 1))
    expect(JSON.stringify(seen)).not.toMatch(/A-17|secret/)
  })

  test('an approval is reported as waiting, also to a message behind it, and the reply comes later', async () => {
    const { call } = await asPerson('ada')
    const waiting = await call('helper', { message: plan(model, [['refund', { order: 'R-1' }]]) })
    expect(waiting).toMatchObject({
      status: 'waiting',
      waitingFor: 'approval',
      approvals: [{ tool: 'refund' }],
    })
    expect(waiting).toMatchObject({
      isError: false,
      text: expect.stringContaining('waiting for an approval'),
    })
    const { turnId, conversationId } = waiting
    const behind = await call('helper', { message: 'and then', conversationId })
    expect(behind).toMatchObject({ status: 'queued', behind: turnId, waitingFor: 'approval' })
    expect(service.requestsFor('R-1')).toEqual([])

    await decide(api, waiting.approvals[0], 'approve')
    expect(await call('turnkeep_result', { turnId })).toMatchObject({ status: 'completed', reply: 'done' })
    expect((await call('turnkeep_result', { turnId: behind.turnId })).reply).toBe('re: and then')
    expect(service.requestsFor('R-1')).toHaveLength(1)
  })

  test('a question is reported with its options, and the next message answers it', async () => {
    const { call } = await asPerson('ada')
    const message = plan(model, [['ask_user', { question: 'Which?', options: ['red', 'blue'] }]])
    const asked = await call('helper', { message })
    expect(asked).toMatchObject({
      waitingFor: 'answer',
      text: expect.stringContaining('Which?\n- red\n- blue'),
    })
    const answered = await call('helper', { message: 'blue', conversationId: asked.conversationId })
    expect(answered).toMatchObject({ turnId: asked.turnId, reply: 'blue' })
  })

  test('a missing connection is reported without a link, and the turn goes on once it is made', async () => {
    const person = await api.as('user', { user: 'cy' })
    const { call } = await connect(person)
    const waiting = await call('helper', { message: plan(model, [['hr', { order: 'H-1' }]]) })
    expect(waiting).toMatchObject({ waitingFor: 'connection', connection: { source: 'hr', isShared: false } })
    expect(JSON.stringify(waiting)).not.toContain('tkc')
    await person.ok('PUT', '/connections/hr', { secret: 'the-token-of-cy' })
    await ended(api, waiting)
    expect((await call('turnkeep_result', { turnId: waiting.turnId })).reply).toBe('done')
  })

  test('a child’s missing connection ends the call’s wait too', async () => {
    const { call } = await connect(await api.as('user', { user: 'dee' }))
    const held = model.hold('the child’s task')
    const progress: string[] = []
    const calling = call(
      'helper',
      { message: plan(model, [['delegate', { task: 'the child’s task' }]]), wait: 600 },
      { onprogress: ({ message }) => progress.push(message) },
    )
    const child = await held.next()
    const turnId = await until('it is accepted', () => /turn ([\w-]+)/.exec(progress[0] ?? '')?.[1])
    await until('the parent has parked', async () => (await api.turn({ turnId })).waitingFor === 'child')
    await until('the call has seen that', () => progress.some((each) => each.startsWith('Delegated')))
    child.callTools(['hr', { order: 'H-2' }])
    expect(await calling).toMatchObject({ waitingFor: 'connection', connection: { source: 'hr' } })
  })

  test('a cancellation on another gateway stops its turn, and not another client’s with the same request id', async () => {
    const person = await api.as('user', { user: 'ada' })
    const [one, two] = [await connect(person), await connect(person)]
    const [heldOne, heldTwo] = [model.hold('stop me'), model.hold('leave me')]
    const stop = new AbortController()
    const stopped = one.call('helper', { message: 'stop me' }, { signal: stop.signal }).catch(String)
    const first = await heldOne.next()
    const left = two.call('helper', { message: 'leave me' })
    const second = await heldTwo.next()
    stop.abort()
    await Promise.all([stopped, first.closed])
    second.reply()
    expect((await left).reply).toBe('re: leave me')
  })

  test('a turn outlasts its call’s wait, and can be cancelled by its id', async () => {
    const { call } = await asPerson('ada')
    const held = model.hold('slow')
    const { turnId, text } = await call('helper', { message: 'slow', wait: 0 })
    expect(text).toContain('has not ended yet')
    const asked = await held.next()
    expect((await call('turnkeep_result', { turnId, wait: 0.05 })).status).toBe('running')
    expect((await call('turnkeep_cancel', { turnId })).status).toBe('cancelled')
    await asked.closed
  })

  test('a turn outlasts its client, and its gateway, which says where the reply will be', async () => {
    const person = await api.as('user', { user: 'ada' })
    const third = await join()
    const [leaving, staying] = [await connect(person), await connect(person, [third.url])]
    const [heldOne, heldTwo] = [model.hold('client goes'), model.hold('gateway goes')]
    const seen: string[] = []
    const onprogress = ({ message }) => seen.push(message)
    const lost = leaving.call('helper', { message: 'client goes' }, { onprogress }).catch(String)
    const cut = staying.call('helper', { message: 'gateway goes' })
    const calls = [await heldOne.next(), await heldTwo.next()]
    await until('the turn is named', () => seen[0])
    await Promise.all([leaving.client.close(), lost, third.stop()])
    for (const call of calls) call.reply()

    const { call } = await connect(person)
    const replyOf = async (text: string) =>
      (await call('turnkeep_result', { turnId: /[\da-f-]{36}/.exec(text)[0] })).reply
    expect(await replyOf(seen[0])).toBe('re: client goes')
    expect((await cut).text).toContain('do not send its message again')
    expect(await replyOf((await cut).text)).toBe('re: gateway goes')
  })

  test('a revoked token gets no reply', async () => {
    const person = await api.as('user', { user: 'dee' })
    const held = model.hold('revoke me')
    const calling = (await connect(person)).call('helper', { message: 'revoke me' })
    const asked = await held.next()
    await api.ok('DELETE', `/tokens/${person.id}`)
    expect(await calling).toMatchObject({ isError: true })
    asked.response.destroy()
  })

  test('a failed turn and bad arguments are errors that name the cause', async () => {
    const { call } = await connect(await api.as('app'))
    model.script('fail', (asked) => asked.refuse(400))
    expect(await call('helper', { message: 'fail' })).toMatchObject({
      isError: true,
      error: { code: 'model_rejected' },
    })
    expect(await call('helper', {})).toEqual({ isError: true, text: 'message: This is required.' })
    expect((await call('helper', { message: 'hi', user: 'ada' })).text).toContain('Unknown key')
  })

  test('tokens, roles, origins and bodies are checked as for the API', async () => {
    const answers = [
      await post(ping, {}),
      await post(ping, (await api.as('viewer')).headers),
      await post(ping, { ...api.headers, origin: 'https://elsewhere.example' }),
      await post('{', api.headers),
      await post({ hello: 1 }, api.headers),
      await post(ping, { ...api.headers, 'mcp-protocol-version': '1999-01-01' }),
      await fetch(`${api.url}/mcp`, { headers: api.headers }),
    ]
    expect(answers.map(({ status }) => status)).toEqual([401, 403, 403, 400, 400, 400, 405])
    expect(await answers[0].json()).toMatchObject({ error: { message: expect.stringContaining('Bearer') } })
  })

  test('each message of a batch counts against the rate limit that the API has', async () => {
    const limited = await join({ limits: { requestsPerMinute: 3 } })
    onTestFinished(limited.stop)
    const { headers } = await api.as('app')
    const batch = await post([ping, { ...ping, id: 2 }], headers, limited.url)
    expect((await batch.text()).match(/"result"/g)).toHaveLength(2)
    expect((await fetch(`${limited.url}/api/v1/agents`, { headers })).status).toBe(200)
    const refused = await post(ping, headers, limited.url)
    expect([refused.status, refused.headers.has('retry-after')]).toEqual([429, true])
  })
})

test('the built product serves an agent too', async (context) => {
  const { api } = await (await startCluster(context, eitherDatabase)).spawn()
  const client = new Client({ name: 'editor', version: '1' })
  const requestInit = { headers: api.headers }
  await client.connect(new StreamableHTTPClientTransport(new URL(`${api.url}/mcp`), { requestInit }))
  context.onTestFinished(() => client.close())
  const { content } = await client.callTool({ name: 'helper', arguments: { message: 'hello' } })
  expect(content[0].text).toBe('re: hello')
})
