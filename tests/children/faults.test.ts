import { describe, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { ended, plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

const agents = { helper: { tools: { allow: ['delegate', 'note'] } } }

describe.skipIf(!hasPostgres).concurrent('children across nodes', () => {
  test('each give one outcome though their runtime is killed, also two that end together', async (context) => {
    const { model, spawn, join } = await startCluster(context, 'postgres', { agents })
    const [{ api }, doomed] = [await join('gateway'), await spawn('runtime')]
    const held = [model.hold('a'), model.hold('b')]
    const turn = await api.send(
      plan(model, [
        ['delegate', { task: 'a' }],
        ['delegate', { task: 'b' }],
      ]),
    )
    await Promise.all(held.map(({ next }) => next()))
    await doomed.end('SIGKILL')

    await Promise.all([join('runtime'), join('runtime')])
    for (const call of await Promise.all(held.map(({ next }) => next()))) call.reply()
    context.expect((await ended(api, turn)).reply).toBe('re: a\nre: b')
    const types = (await api.events(turn)).map(({ type }) => type).filter((type) => type.startsWith('child.'))
    context.expect(types).toEqual(['child.started', 'child.started', 'child.ended', 'child.ended'])
  })

  test('start no tool after a cancel on another node, even before the cancel has reached them', async (context) => {
    const service = await startToolServer()
    context.onTestFinished(service.close)
    const { model, join, sql } = await startCluster(context, 'postgres', {
      agents,
      tools: { note: service.tool('note') },
    })
    const [{ api }] = [await join('gateway'), await join('runtime')]
    const held = model.hold('work')
    const turn = await api.send(
      plan(model, [
        ['delegate', { task: 'work' }],
        ['note', { order: 'parent' }],
      ]),
      { thread: 't' },
    )
    const call = await held.next()

    const pauseErrands = (at: string) =>
      sql(`update turnkeep_queue.queue set paused_on = ${at} where name = 'errands'`)
    await pauseErrands('now()')
    await api.ok('POST', `/turns/${turn.turnId}/cancel`)
    call.callTools(['note', { order: 'child' }])
    const child = (await api.events(turn)).find(({ type }) => type === 'child.started')?.data
    context.expect((await ended(api, child)).status).toBe('cancelled')
    await pauseErrands('null')
    context.expect([service.requestsFor('child'), service.requestsFor('parent')]).toEqual([[], []])
    context.expect((await api.ask('next', { thread: 't' })).reply).toBe('re: next')
  })

  test('are not held up by an errand that keeps failing, which ends as an alert', async (context) => {
    const { model, join, sql } = await startCluster(context, 'postgres', { agents })
    const { api } = await join()
    await api.ask(plan(model, [['delegate', { task: 'leaves its time-out behind' }]]))
    await sql(
      `update turnkeep_queue.job set data = data || '{"name": "unheard-of"}', start_after = now() where name = 'errands'`,
    )
    await until(
      'it is put off',
      async () => (await sql(`select from turnkeep_queue.job where data->>'tries' <> '0'`)).length,
    )
    context.expect((await api.ask(plan(model, [['delegate', { task: 'x' }]]))).reply).toBe('re: x')

    const alert = await until('it is given up', async () => {
      await sql(
        `update turnkeep_queue.job set data = data || '{"tries": 7}', start_after = now() where data->>'name' = 'unheard-of'`,
      )
      return (await api.ok('GET', '/alerts')).items[0]
    })
    context
      .expect(alert)
      .toMatchObject({ kind: 'errand', detail: context.expect.stringContaining('unheard-of') })
  })
})
