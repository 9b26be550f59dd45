import { afterAll, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { freePort } from '../rig/ports.ts'
import { startToolServer, type ToolRequest } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const service = await startToolServer()
afterAll(service.close)

const PUBLIC_URL = 'https://turnkeep.example/base'
const RESOLUTION = ['action.resolved', 'notice', 'tool.resolved']
const config = {
  publicUrl: PUBLIC_URL,
  agents: { helper: { tools: { allow: ['*'] } } },
  tools: {
    read: service.tool('read', { effect: 'read' }),
    idempotent: service.tool('idempotent', { effect: 'idempotent' }),
    unsafe: service.tool('unsafe'),
    slow: service.tool('slow', { timeout: '0.3s' }),
    forgetful: service.tool('forgetful', { callbackTimeout: '0.2s' }),
    absent: service.tool('absent', { url: `http://127.0.0.1:${await freePort()}/` }),
  },
}

onBothDatabases('an effect', (kind) => {
  const rig = useNode(kind, config)
  let orders = 0

  async function call(
    tool: string,
    answer?: (request: ToolRequest) => void,
    order = `${kind}-${++orders}`,
    fields = {},
  ) {
    if (answer) service.script(order, answer)
    const receipt = await rig.api.send(plan(rig.model, [[tool, { order }]]), fields)
    return { ...receipt, order, requests: () => service.requestsFor(order) }
  }
  const alertsAbout = async (id: string) =>
    (await rig.api.ok('GET', '/alerts?limit=1000')).items.filter(
      ({ target }: { target: string }) => target === id,
    )
  const callBack = (request: ToolRequest | undefined, body: string, query = '') =>
    fetch(String(request?.headers['turnkeep-callback-url']).replace(PUBLIC_URL, rig.api.url) + query, {
      method: 'POST',
      body,
    })

  const typesAfter = async (earlier: object[], turn) =>
    (await rig.api.events(turn)).slice(earlier.length).map(({ type }) => type)

  const status = (code: number) => (request: ToolRequest) => request.answer('no', code)
  const reset = (request: ToolRequest) => void request.response.destroy()

  test.concurrent.for([
    ['unsafe', 'a 502', status(502), 'unknown', 1],
    ['unsafe', 'a 500', status(500), 'unknown', 1],
    ['unsafe', 'a reset', reset, 'unknown', 1],
    ['slow', 'no answer', () => {}, 'unknown', 1],
    ['unsafe', 'a 400', status(400), 'failed', 1],
    ['unsafe', 'a 429', status(429), 'failed', 1],
    ['absent', 'no connection', undefined, 'failed', 0],
    ['idempotent', 'only 502s', status(502), 'unknown', 3],
    ['idempotent', 'only 429s', status(429), 'failed', 3],
    ['idempotent', 'a 400', status(400), 'failed', 1],
    ['read', 'only resets', reset, 'failed', 3],
  ] as const)('of a tool that is %s and gets %s', async ([tool, , answer, outcome, requests], { expect }) => {
    const turn = await call(tool, answer)
    expect((await ended(rig.api, turn)).reply.includes('unknown')).toBe(outcome === 'unknown')
    const [action] = await actionsOf(rig.api, turn)
    expect(action.status).toBe(outcome)
    expect(turn.requests().map(({ headers }) => headers['idempotency-key'])).toEqual(
      Array(requests).fill(action.id),
    )
    expect(await alertsAbout(action.id)).toHaveLength(outcome === 'unknown' ? 1 : 0)
  })

  test('that is idempotent succeeds after a passing failure', async () => {
    let tries = 0
    const turn = await call('idempotent', (request) => (++tries === 1 ? reset(request) : request.answer()))
    expect((await ended(rig.api, turn)).reply).toBe('done')
  })

  test('that is unknown makes the same call need approval, anywhere, until an operator resolves it', async () => {
    const first = await call('unsafe', status(502))
    await ended(rig.api, first)
    const [action] = await actionsOf(rig.api, first)
    const second = await call('unsafe', (request) => request.answer(), first.order)
    const approval = await approvalOf(rig.api, second)
    expect(approval).toMatchObject({ why: expect.stringContaining(action.id), offersAlways: false })
    await decide(rig.api, approval, 'deny')

    const resolve = (outcome: string) =>
      rig.api.request('POST', `/actions/${action.id}/resolution`, { outcome, note: 'Checked.' })
    expect((await resolve('failed')).body).toMatchObject({
      status: 'failed',
      resolution: { note: 'Checked.' },
    })
    expect([(await resolve('failed')).status, (await resolve('succeeded')).status]).toEqual([200, 409])
    expect(await alertsAbout(action.id)).toEqual([])
    expect((await rig.api.settled(await call('unsafe', undefined, first.order))).reply).toBe('done')
    expect(first.requests()).toHaveLength(2)
  })

  test('under way at a cancel is unknown until its result comes, and no further tool starts', async () => {
    const [order, next] = [`${kind}-cancel`, `${kind}-never`]
    const held = service.hold(order)
    const calls: [string, object][] = [
      ['unsafe', { order }],
      ['unsafe', { order: next }],
    ]
    const turn = await rig.api.send(plan(rig.model, calls), { thread: 'cancel' })
    const request = await held.next()
    await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
    expect(await statusesOf(rig.api, turn)).toEqual(['unknown', 'cancelled'])
    const events = await rig.api.events(turn)

    request.answer()
    await until('the result is recorded', async () => (await statusesOf(rig.api, turn))[0] === 'succeeded')
    expect([await typesAfter(events, turn), service.requestsFor(next)]).toEqual([RESOLUTION, []])
    // A model that has been told both "unknown" and "succeeded" may still try again.
    expect((await rig.api.settled(await call('unsafe', undefined, order, { thread: 'cancel' }))).status).toBe(
      'waiting',
    )
  })

  test('that is a read is aborted by a cancel', async () => {
    const held = service.hold(`${kind}-abort`)
    const turn = await call('read', undefined, `${kind}-abort`)
    const { response } = await held.next()
    await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
    await until('the request is aborted', () => response.closed)
    expect(await statusesOf(rig.api, turn)).toEqual(['cancelled'])
  })

  test('that answers 202 parks the turn until its callback, which works once', async () => {
    const turn = await call('unsafe', status(202))
    await until('the turn has parked', async () => (await rig.api.turn(turn)).waitingFor === 'callback')
    const [request] = turn.requests()
    const [action] = await actionsOf(rig.api, turn)
    expect((await fetch(`${rig.api.url}/callbacks/${action.id}/tk_guess`, { method: 'POST' })).status).toBe(
      404,
    )
    expect(
      (await callBack(request, `rendered, for ${request?.headers['turnkeep-callback-url']}`)).status,
    ).toBe(200)
    expect((await callBack(request, 'again')).status).toBe(409)
    expect((await ended(rig.api, turn)).reply).toBe(
      `rendered, for ${PUBLIC_URL}/callbacks/${action.id}/[redacted]`,
    )
  })

  test('hides the callback URL of an earlier try, which still works', async () => {
    let first: unknown
    const turn = await call('idempotent', ({ headers, answer }) => {
      first ??= headers['turnkeep-callback-url']
      answer(`Still busy with ${first}`, 503)
    })
    expect((await ended(rig.api, turn)).reply).toMatch(/callbacks\/[\w-]+\/\[redacted\]/)
  })

  test('takes a callback that comes before the 202', async () => {
    const turn = await call(
      'unsafe',
      (request) => void callBack(request, 'no stock', '?status=failed').then(() => request.answer('', 202)),
    )
    expect((await ended(rig.api, turn)).reply).toBe('Error: no stock')
    expect(await statusesOf(rig.api, turn)).toEqual(['failed'])
  })

  test('is unknown when no callback comes in time, and a late one settles only the action', async () => {
    const turn = await call('forgetful', status(202))
    expect((await ended(rig.api, turn)).reply).toContain('unknown')
    const events = await rig.api.events(turn)
    expect((await callBack(turn.requests()[0], 'late')).status).toBe(200)
    expect([await statusesOf(rig.api, turn), await typesAfter(events, turn)]).toEqual([
      ['succeeded'],
      RESOLUTION,
    ])
  })

  async function resolveAsFailed(turn) {
    await ended(rig.api, turn)
    const [{ id }] = await actionsOf(rig.api, turn)
    await rig.api.ok('POST', `/actions/${id}/resolution`, { outcome: 'failed' })
    return id
  }

  test('lets a late callback overrule an operator, with an alert, and changes nothing when it agrees', async () => {
    const turn = await call('forgetful', status(202))
    const id = await resolveAsFailed(turn)
    expect((await callBack(turn.requests()[0], 'no', '?status=failed')).status).toBe(409)
    expect(await alertsAbout(id)).toEqual([])
    expect((await callBack(turn.requests()[0], 'done')).status).toBe(200)
    expect(await alertsAbout(id)).toMatchObject([{ kind: 'action_contradicted' }])
    expect((await callBack(turn.requests()[0], 'no', '?status=failed')).status).toBe(409)
    expect(await statusesOf(rig.api, turn)).toEqual(['succeeded'])
    const again = await call('forgetful', undefined, turn.order, { conversationId: turn.conversationId })
    expect((await approvalOf(rig.api, again)).why).toContain('which succeeded')
  })

  test('raises an alert when the result of a cancelled call contradicts an operator', async () => {
    const turn = await call('unsafe', () => {})
    const request = await until('the call is under way', () => turn.requests()[0])
    await rig.api.ok('POST', `/turns/${turn.turnId}/cancel`)
    const id = await resolveAsFailed(turn)
    request.answer()
    const alert = await until('operators are told', async () => (await alertsAbout(id))[0])
    expect(alert.detail).toMatch(/resolved as failed.*says that it succeeded/)
  })
})
