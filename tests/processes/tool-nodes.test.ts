/** Tools and their waits across several nodes. Some of these outlast real leases, so all run side by side. */
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { holdOpen } from '../rig/locks.ts'
import { actionsOf, approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { openSocket } from '../rig/socket.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const PUBLIC_URL = 'https://turnkeep.example'
const policy = { allow: ['ship', 'ask_user'], ask: ['refund'] }

async function startShop(context, more = {}) {
  const service = await startToolServer()
  context.onTestFinished(service.close)
  const parts = {
    publicUrl: PUBLIC_URL,
    agents: { helper: { tools: policy } },
    tools: { ship: service.tool('ship'), refund: service.tool('refund') },
    ...more,
  }
  const cluster = await startCluster(context, 'postgres', parts)
  return {
    ...cluster,
    service,
    /** A message that makes the model call `tool` for each order, in one response. */
    calling: (tool: string, ...orders: string[]) =>
      plan(
        cluster.model,
        orders.map((order) => [tool, { order }]),
      ),
    effects: (...orders: string[]) => orders.map((order) => service.requestsFor(order).length),
    /** A node whose config has changed. */
    async joinWith(changes: object) {
      const node = await startInProcess(cluster.database, configFor(cluster.model, { ...parts, ...changes }))
      context.onTestFinished(node.stop)
      return node
    },
  }
}

const parked = (api, turn) =>
  until('the turn has parked', async () => (await api.turn(turn)).status === 'waiting')

describe.skipIf(!hasPostgres).concurrent('across nodes', { timeout: 180_000 }, () => {
  test('a tool that runs for three lease periods while others look for work runs once', async (context) => {
    const { join, service, calling, effects, sql } = await startShop(context)
    const { api } = await join()
    const held = service.hold('slow')
    const turn = await api.send(calling('ship', 'slow'))
    const request = await held.next()
    await Promise.all([join('runtime'), join('runtime')])
    const isOld = `select from turnkeep.actions where started_at < now() - interval '36 s'`
    while ((await sql(isOld)).length === 0) await sleep(1000)
    request.answer()
    expect(await ended(api, turn)).toMatchObject({ reply: 'done', attempt: 1 })
    expect(effects('slow')).toEqual([1])
  })

  test('a frozen node wakes and starts no tool, and its late result settles only its action', async (context) => {
    const { spawn, join, model, service, calling, effects } = await startShop(context)
    const frozen = await spawn()
    const [tool, thought] = [service.hold('first'), model.hold('think')]
    const acting = await frozen.api.send(calling('ship', 'first', 'second'))
    const thinking = await frozen.api.send('think')
    const [request, lateCall] = [await tool.next(), await thought.next()]
    const { api } = await join()
    frozen.child.kill('SIGSTOP')

    expect((await ended(api, acting)).reply).toMatch(/unknown.*\nOperators.*\ndone$/)
    const current = await thought.next()
    const before = await Promise.all([acting, thinking].map(api.events))
    request.answer()
    lateCall.callTools(['ship', { order: 'late' }])
    frozen.child.kill('SIGCONT')
    await until('the result is recorded', async () => (await statusesOf(api, acting))[0] === 'succeeded')
    expect(await frozen.end('SIGTERM')).toBe(0)

    const [acted, thoughtOf] = await Promise.all([acting, thinking].map(api.events))
    expect([acted.slice(0, before[0].length), thoughtOf]).toEqual(before)
    const added = acted.slice(before[0].length).map(({ type }) => type)
    expect(added.sort()).toEqual(['action.resolved', 'notice', 'tool.resolved'])
    expect(effects('first', 'second', 'late')).toEqual([1, 1, 0])
    expect((await api.ok('GET', '/alerts')).items).toEqual([])
    current.reply()
  })

  test('a node that froze just after a start had committed does not send the request on waking', async (context) => {
    const { spawn, join, database, sql, calling, effects } = await startShop(context)
    const [frozen, { api }] = await Promise.all([spawn('runtime'), join('gateway')])
    // A grouped commit gives up a lock after a moment, and the node would then freeze with nothing committed.
    await sql(`create function pause() returns trigger language plpgsql set lock_timeout = 0
      as 'begin perform pg_advisory_xact_lock(1); return null; end'`)
    await sql(`create constraint trigger pause after update on turnkeep.actions initially deferred
      for each row when (new.status = 'running') execute function pause()`)
    const lock = await holdOpen(database.url, 'select pg_advisory_xact_lock(1)')
    const turn = await api.send(calling('ship', 'stale'))
    await lock.waitedFor()
    frozen.child.kill('SIGSTOP')
    await lock.commit()
    await api.ok('POST', `/turns/${turn.turnId}/cancel`)
    // Longer than a permit lasts, and too short for the connection to be given up.
    await sleep(2000)
    frozen.child.kill('SIGCONT')
    expect((await api.ask('awake')).reply).toBe('re: awake')
    expect(await frozen.end('SIGTERM')).toBe(0)
    expect([await statusesOf(api, turn), effects('stale')]).toEqual([['unknown'], [0]])
  })

  test('a cancel that its runtime has not heard of lets no further tool start', async (context) => {
    const { join, proxy, service, calling, effects } = await startShop(context)
    const network = await proxy()
    network.notifications.dropping = true
    const [runtime, { api }] = await Promise.all([join('runtime', network), join('gateway')])
    const held = service.hold('first')
    const turn = await api.send(calling('ship', 'first', 'second'), { thread: 'cancel' })
    const request = await held.next()

    // The first result commits, and the cancel comes while the runtime cannot reach the database.
    const stalled = network.cutAcknowledgement(/"tool\.result"/).then(() => network.stallAt(/./))
    request.answer()
    await stalled
    await api.ok('POST', `/turns/${turn.turnId}/cancel`)
    await network.resume()

    expect((await api.ask('next', { thread: 'cancel' })).reply).toBe('re: next')
    await runtime.stop()
    expect(await statusesOf(api, turn)).toEqual(['succeeded', 'cancelled'])
    expect(effects('first', 'second')).toEqual([1, 0])
  })

  test('an approval and a callback outlast a restart of everything, and count once', async (context) => {
    const { spawn, join, service, calling, effects } = await startShop(context)
    const first = await spawn()
    service.script('later', ({ answer }) => answer('', 202))
    const asking = await first.api.send(calling('refund', 'shown'))
    const shipping = await first.api.send(calling('ship', 'later'))
    const approval = await approvalOf(first.api, asking)
    await parked(first.api, shipping)
    await first.end('SIGKILL')

    const gateways = await Promise.all([join('gateway'), join('gateway')])
    const decisions = await Promise.all(gateways.map(({ api }) => decide(api, approval, 'approve')))
    expect(decisions.map(({ status }) => status)).toEqual([200, 200])
    const path = service.requestsFor('later')[0].headers['turnkeep-callback-url'].replace(PUBLIC_URL, '')
    const posts = await Promise.all(
      gateways.map(({ url }) => fetch(url + path, { method: 'POST', body: 'sent' })),
    )
    expect(posts.map(({ status }) => status).sort()).toEqual([200, 409])

    await Promise.all([join('runtime'), join('runtime')])
    const [{ api }] = gateways
    expect([(await ended(api, asking)).reply, (await ended(api, shipping)).reply]).toEqual(['done', 'sent'])
    expect(service.requestsFor('shown').map(({ input }) => input)).toEqual([approval.input])
    expect(effects('later')).toEqual([1])
    expect(gateways.flatMap(({ logs }) => logs).join()).not.toContain(path.split('/').at(-1))
  })

  test('a deny that is added later beats an approval and a standing grant', async (context) => {
    const { join, joinWith, calling, effects } = await startShop(context)
    const deny = [{ tool: 'refund', when: { input: { order: ['approved', 'granted'] } } }]
    const first = await join()
    const granting = await first.api.send(calling('refund', 'granted'))
    await decide(first.api, await approvalOf(first.api, granting), 'approve', { always: true })
    await ended(first.api, granting)
    expect((await first.api.ask(calling('refund', 'granted'))).reply).toBe('done')
    const turn = await first.api.send(calling('refund', 'approved'))
    const approval = await approvalOf(first.api, turn)
    await first.stop()
    const { api } = await join('gateway')
    expect((await decide(api, approval, 'approve')).status).toBe(200)

    await joinWith({ agents: { helper: { tools: { ...policy, deny } } } })
    expect((await ended(api, turn)).reply).toMatch(/^Denied: The policy/)
    expect((await api.ask(calling('refund', 'granted'))).reply).toMatch(/^Denied: The policy/)
    expect(effects('approved', 'granted')).toEqual([0, 2])
  })

  test('an approval does not cover arguments that a change of config has added', async (context) => {
    const { join, joinWith, service, calling, effects } = await startShop(context)
    const first = await join()
    const turn = await first.api.send(calling('refund', 'changed'))
    const approval = await approvalOf(first.api, turn)
    await first.stop()
    const input = { properties: { amount: { default: 1000 } } }
    const { api } = await joinWith({ tools: { refund: service.tool('refund', { input }) } })
    await decide(api, approval, 'approve')
    expect((await ended(api, turn)).reply).toContain('changed its arguments')
    expect(effects('changed')).toEqual([0])
  })

  test('SIGTERM lets a tool finish within the grace, starts no other, and gives up one that outlasts it', async (context) => {
    const { spawn, join, service, calling, effects } = await startShop(context, {
      runtime: { shutdownGrace: '6s' },
    })
    const [stopping, { api }] = await Promise.all([spawn('runtime'), join('gateway')])
    const held = [service.hold('quick'), service.hold('endless')]
    const quick = await api.send(calling('ship', 'quick', 'next'))
    const endless = await api.send(calling('ship', 'endless'))
    const [request] = [await held[0].next(), await held[1].next()]
    const exited = stopping.end('SIGTERM')
    await until('it is stopping', () => stopping.logs().some(({ msg }) => /stopping/i.test(msg)))
    request.answer()
    expect(await exited).toBe(0)
    expect(await statusesOf(api, quick)).toEqual(['succeeded', 'requested'])
    expect(await statusesOf(api, endless)).toEqual(['unknown'])

    await join('runtime')
    expect((await ended(api, quick)).reply).toBe('done\ndone')
    expect((await ended(api, endless)).reply).toContain('unknown')
    expect(await requeuesOf(api, quick)).toEqual(['released'])
    expect(effects('quick', 'next', 'endless')).toEqual([1, 1, 1])
  })

  test('a parked turn holds no job, slot or connection', async (context) => {
    const { join, model, service, calling, sql } = await startShop(context, { runtime: { slots: 1 } })
    const { api } = await join()
    service.script('later', ({ answer }) => answer('', 202))
    const question = () => plan(model, [['ask_user', { question: 'Which?' }]])
    // More of them than a node has connections.
    for (let round = 0; round < 8; round++) {
      for (const message of [calling('refund', 'a'), calling('ship', 'later'), question()])
        await parked(api, await api.send(message))
    }
    expect(await sql('select from turnkeep_queue.job')).toEqual([])
    expect(await sql('select from turnkeep.turns where node_id is not null')).toEqual([])
    expect(await sql('select from turnkeep.actions where deadline_at > now()')).toHaveLength(24)
    const isHeld = `select from pg_stat_activity where datname = current_database() and state = 'idle in transaction'`
    await until('no transaction is open', async () => (await sql(isHeld)).length === 0)
    expect((await api.ask('free')).reply).toBe('re: free')
  })

  test('the policy is the same by HTTP, WebSocket and chat completions', async (context) => {
    const { join, model, effects } = await startShop(context, {
      agents: {
        helper: { tools: { ...policy, deny: [{ tool: '*', when: { input: { order: 'barred' } } }] } },
      },
    })
    const { api, url } = await join()
    const socket = await openSocket(api)
    const ways = {
      http: (text) => api.send(text),
      socket: async (text) => (await socket.call('messages.send', { text, thread: 'socket' })).result,
      async completions(content) {
        const { headers } = await fetch(`${url}/v1/chat/completions`, {
          method: 'POST',
          headers: { ...api.headers, 'content-type': 'application/json' },
          body: JSON.stringify({ model: 'helper', messages: [{ role: 'user', content }] }),
        })
        return { turnId: headers.get('x-turn-id') }
      },
    }
    for (const [order, send] of Object.entries(ways)) {
      const calls = [
        ['ship', { order }],
        ['ship', { order: 'barred' }],
        ['refund', { order }],
      ]
      const turn = await send(plan(model, calls))
      await approvalOf(api, turn)
      expect(await statusesOf(api, turn), order).toEqual(['succeeded', 'denied', 'waiting'])
      expect(effects(order, 'barred'), order).toEqual([1, 0])
    }
  })

  test('a commit whose acknowledgement is cut counts once, at each write of an action', async (context) => {
    const { join, proxy, calling, effects } = await startShop(context)
    const network = await proxy()
    const { api } = await join('all', network)
    const types = ['approval.requested', 'turn.waiting', 'approval.closed', 'action.started', 'tool.result']
    for (const type of types) {
      const cut = network.cutAcknowledgement(new RegExp(`"type":"${type}"`))
      const turn = await api.send(calling('refund', type))
      const approval = await approvalOf(api, turn)
      await until('it is decided', async () => (await decide(api, approval, 'approve')).status === 200)
      await cut
      expect((await ended(api, turn)).reply, type).toBe('done')
      const written = (await api.events(turn)).map((event) => event.type)
      expect(written.filter((each) => types.includes(each))).toEqual(types)
      expect([effects(type), await actionsOf(api, turn)], type).toMatchObject([[1], [{ tries: 1 }]])
    }
  })
})
