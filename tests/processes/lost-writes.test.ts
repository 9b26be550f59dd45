import { describe, expect, test } from 'vitest'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { until } from '../rig/until.ts'

describe.skipIf(!hasPostgres).concurrent('a commit whose acknowledgement is cut', () => {
  async function behindProxy(context) {
    const cluster = await startCluster(context)
    const network = await cluster.proxy()
    return { ...cluster, network, api: (await cluster.join('all', network)).api }
  }

  test('is not acknowledged to the sender, whose resend is the same message', async (context) => {
    const { api, network } = await behindProxy(context)
    const message = { text: 'a', thread: 'cut', id: 'once' }
    void network.cutAcknowledgement(/message\.user/)
    expect((await api.request('POST', '/messages', message)).status).toBe(503)
    const receipt = await api.ok('POST', '/messages', message)
    expect(receipt).toMatchObject({ seq: 1, duplicate: true })
    await api.settled(receipt)
    expect(await api.replies(receipt)).toEqual(['re: a'])
  })

  test('gives back a claim that its node never started', async (context) => {
    const { join, proxy, model } = await startCluster(context)
    const network = await proxy()
    const [{ api }] = await Promise.all([join('gateway'), join('runtime', network)])
    void network.cutAcknowledgement(/attempt = attempt \+ 1/)
    const receipt = await api.send('a')
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: a', attempt: 2 })
    expect(await requeuesOf(api, receipt)).toHaveLength(1)
    expect(model.calls).toHaveLength(1)
  })

  test.for(['turn.input', 'model.response', 'turn.completed'])('writes %s once', async (type, context) => {
    const { api, network, model } = await behindProxy(context)
    model.script('a', (call) => (call.results.length === 0 ? call.callTools(['nothing']) : call.reply()))
    const cut = network.cutAcknowledgement(new RegExp(`"type":"${type}"`))
    const receipt = await api.send('a', { thread: 'cut' })
    await cut
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: a', attempt: 1 })
    expect(await api.ask('b', { thread: 'cut' })).toMatchObject({ reply: 're: b' })
    const own = (await api.events(receipt)).filter(({ turnId }) => turnId === receipt.turnId)
    const count = (type) => own.filter((event) => event.type === type).length
    expect(['turn.input', 'model.response', 'message.assistant', 'turn.completed'].map(count)).toEqual([
      1, 2, 1, 1,
    ])
    expect(model.callsWith('a')).toHaveLength(2)
  })

  test('writes a diagnostic once', async (context) => {
    const { api, network, model } = await behindProxy(context)
    model.script('a', (call) => (model.calls.length === 1 ? call.refuse(500) : call.reply()))
    const cut = network.cutAcknowledgement(/"type":"diagnostic"/)
    const receipt = await api.send('a')
    await cut
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: a', attempt: 1 })
    expect((await api.events(receipt)).filter(({ type }) => type === 'diagnostic')).toHaveLength(1)
  })
})

describe.skipIf(!hasPostgres).concurrent('a job', () => {
  test('is made again when it is lost', async (context) => {
    const { join, sql } = await startCluster(context)
    const { api } = await join('gateway')
    const receipt = await api.send('a')
    expect(await sql('delete from turnkeep_queue.job returning id')).toEqual([{ id: receipt.turnId }])
    await join('runtime')
    expect(await api.settled(receipt)).toMatchObject({ reply: 're: a', attempt: 1 })
  })

  test('is dropped when its turn has ended, is unknown or is not the next', async (context) => {
    const { join, sql, model } = await startCluster(context)
    const { api } = await join('gateway')
    const cancelled = await api.send('cancelled')
    await api.ok('POST', `/turns/${cancelled.turnId}/cancel`)
    const held = model.hold('a')
    const to = { thread: 'early', mode: 'followup' }
    const [first, second] = [await api.send('a', to), await api.send('b', to)]
    await sql(
      `insert into turnkeep_queue.job (name, id) values ('turns', $1), ('turns', gen_random_uuid())`,
      second.turnId,
    )

    await join('runtime')
    await until('no job is left', async () => (await sql('select from turnkeep_queue.job')).length === 0)
    expect(await api.turn(second)).toMatchObject({ status: 'queued', attempt: 0 })
    ;(await held.next()).reply()
    await api.settled(second)
    expect(await api.replies(first)).toEqual(['re: a', 're: b'])
    expect(model.calls).toHaveLength(2)
  })
})
