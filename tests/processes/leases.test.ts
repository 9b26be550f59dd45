/** Each of these has to outlast a real lease, so they wait side by side. */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { holdOpen } from '../rig/locks.ts'
import { createDatabase, startPostgres } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'

const readiness = async ({ url }) => (await fetch(`${url}/readyz`)).status

/** That a node was spared means something only once the others have judged. */
async function untilTheDeadAreRemoved(sql) {
  await sql(
    `insert into turnkeep.nodes (id, role, heartbeat_at) values ($1, 'dead', '2000-01-01')`,
    randomUUID(),
  )
  const isRemoved = async () => (await sql(`select from turnkeep.nodes where role = 'dead'`)).length === 0
  await until('a dead node is removed', () => sleep(200).then(isRemoved))
}

describe.skipIf(!hasPostgres).concurrent('a lease', () => {
  test('is lost by a frozen process, whose late writes change nothing', async (context) => {
    const { model, spawn, join, sql } = await startCluster(context)
    const frozen = await spawn()
    const [replying, stepping] = [model.hold('reply'), model.hold('step')]
    const receipts = [await frozen.api.send('reply'), await frozen.api.send('step')]
    const late = [await replying.next(), await stepping.next()]
    const { api } = await join()
    frozen.child.kill('SIGSTOP')

    const current = [await replying.next(), await stepping.next()]
    const before = await Promise.all(receipts.map(api.events))
    late[0].reply('late')
    late[1].callTools(['nothing'])
    frozen.child.kill('SIGCONT')
    await until('it has joined again', async () => (await sql('select from turnkeep.nodes')).length === 2)
    expect(await frozen.api.ask('awake')).toMatchObject({ reply: 're: awake' })
    expect(await frozen.end('SIGTERM')).toBe(0)
    expect(await Promise.all(receipts.map(api.events))).toEqual(before)

    for (const call of current) call.reply('in time')
    for (const receipt of receipts) {
      expect(await api.settled(receipt)).toMatchObject({ attempt: 2 })
      expect(await api.replies(receipt)).toEqual(['in time'])
    }
  })

  test('is lost by a process that froze with the conversation locked, and so is the lock', async (context) => {
    const { model, spawn, join, database } = await startCluster(context)
    const frozen = await spawn()
    const held = model.hold('a')
    const receipt = await frozen.api.send('a', { thread: 'locked' })
    const late = await held.next()
    const { api } = await join()
    // A write that finds the lock taken waits for it, and then keeps it from one round trip to the next.
    const lock = await holdOpen(database.url, 'select from turnkeep.conversations for update')
    late.reply('late')
    await lock.waitedFor()
    frozen.child.kill('SIGSTOP')
    await lock.commit()

    const behind = await api.send('b', { thread: 'locked' })
    const current = await held.next()
    frozen.child.kill('SIGCONT')
    await until('it has joined again', async () => (await readiness(frozen)) === 200)
    expect(await frozen.end('SIGTERM')).toBe(0)
    current.reply('in time')
    await api.settled(behind)
    expect(await api.replies(receipt)).toEqual(['in time', 're: b'])
  })

  test('is kept through a slow model call while others look for work', async (context) => {
    const { model, spawn, join, sql } = await startCluster(context)
    const { api } = await spawn()
    const held = model.hold('slow')
    const receipt = await api.send('slow')
    const call = await held.next()
    await join('runtime')
    const isOld = `select from turnkeep.turns where created_at < now() - interval '15 s'`
    while ((await sql(isOld)).length === 0) await sleep(500)
    await join('runtime')
    await untilTheDeadAreRemoved(sql)
    expect(await sql('select from turnkeep.nodes')).toHaveLength(3)
    expect(model.callsWith('slow')).toHaveLength(1)
    call.reply()
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: slow', attempt: 1 })
  })

  test('is kept through a crash of PostgreSQL, during which nothing is accepted', async (context) => {
    const postgres = await startPostgres()
    context.onTestFinished(postgres.remove)
    const { model, spawn, sql } = await startCluster(context, {
      url: await createDatabase(postgres.adminUrl),
    })
    const [owner, gateway] = await Promise.all([spawn('runtime'), spawn('gateway')])
    const { api } = gateway
    const [during, after] = [model.hold('during'), model.hold('after')]
    const receipts = [await api.send('during'), await api.send('after')]
    const calls = [await during.next(), await after.next()]

    await postgres.crash()
    calls[0].reply()
    const message = { text: 'meanwhile', thread: 'outage', id: 'once' }
    const refused = await api.request('POST', '/messages', message)
    expect([refused.status, refused.body.code]).toEqual([503, 'unavailable'])
    for (const node of [owner, gateway]) {
      await until('it says that it is not ready', async () => (await readiness(node)) === 503)
      expect((await fetch(`${node.url}/healthz`)).status).toBe(200)
    }

    // The owner returns well after the gateway, with its lock free for longer than a killed node's may be.
    owner.child.kill('SIGSTOP')
    await postgres.start()
    await until('the gateway is ready', async () => (await readiness(gateway)) === 200)
    await sleep(4000)
    owner.child.kill('SIGCONT')
    const resent = await api.ok('POST', '/messages', message)
    expect(await api.settled(resent)).toMatchObject({ reply: 're: meanwhile' })

    await untilTheDeadAreRemoved(sql)
    for (const receipt of receipts) expect(await requeuesOf(api, receipt)).toEqual([])
    calls[1].reply()
    expect(await Promise.all(receipts.map(api.settled))).toMatchObject([
      { reply: 're: during', attempt: 1 },
      { reply: 're: after', attempt: 1 },
    ])
  })

  // Either way, a node's question of who is dead arrives when the other has long been silent.
  test.for([
    ['as a node asks who is dead', /as silent/],
    ['at a heartbeat', /as company/],
  ])('is kept through a stall longer than the lease, which begins %s', async ([, sign], context) => {
    const { model, join, proxy, sql } = await startCluster(context)
    const network = await proxy()
    const { api } = await join('all', network)
    const held = model.hold('a')
    const receipt = await api.send('a')
    const call = await held.next()
    const other = await join('gateway', network)
    const members = () => sql('select id, started_at from turnkeep.nodes order by id')
    const before = await members()

    await network.stallAt(sign)
    await sleep(13_000)
    await network.resume()
    await until(
      'both are ready',
      async () => (await readiness(api)) === 200 && (await readiness(other)) === 200,
    )
    expect(await members()).toEqual(before)
    expect(await requeuesOf(api, receipt)).toEqual([])
    call.reply()
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: a', attempt: 1 })
  })
})
