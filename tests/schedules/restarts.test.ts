import { describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { holdOpen } from '../rig/locks.ts'
import { endedRuns, makeDue, runsOf, statuses, urlOf } from './history.ts'

describe.skipIf(!hasPostgres)('schedules across restarts', () => {
  test('down across three due times, each follows its own policy and records its misses', async (context) => {
    const hourly = (missed: string) => [missed, { every: '1h', prompt: missed, missed, service: 'reports' }]
    const schedules = Object.fromEntries(['once', 'skip', 'all'].map(hourly))
    const cluster = await startCluster(context, 'postgres', { schedules })
    const first = await cluster.join()
    const { items } = await first.api.ok('GET', '/schedules')
    await first.stop()
    for (const schedule of items) await makeDue(cluster.database, schedule, '150 minutes')

    const [{ api }] = await Promise.all([cluster.join(), cluster.join()])
    const histories: Record<string, string[]> = {}
    for (const schedule of items) histories[schedule.name] = statuses(await endedRuns(api, schedule, 3))
    expect(histories).toEqual({
      once: ['missed', 'missed', 'completed'],
      skip: ['missed', 'missed', 'missed'],
      all: ['completed', 'completed', 'completed'],
    })
    expect(cluster.model.calls.flatMap((call) => call.unanswered).sort()).toEqual([
      'all',
      'all',
      'all',
      'once',
    ])
    const [run] = await runsOf(
      api,
      items.find(({ name }: { name: string }) => name === 'all'),
    )
    expect((await api.turn(run)).principal).toEqual({ kind: 'service', name: 'reports', role: 'app' })
  })

  test('a changed config retimes, keeps a pause, and ends what it no longer names', async (context) => {
    const hourly = { every: '1h', prompt: 'old' }
    const cluster = await startCluster(context, 'postgres', {
      schedules: { kept: hourly, moved: hourly, resting: hourly, gone: hourly },
    })
    const byName = async ({ api }: typeof first) =>
      Object.fromEntries(
        (await api.ok('GET', '/schedules')).items.map((each: { name: string }) => [each.name, each]),
      )
    const first = await cluster.join('gateway')
    const before = await byName(first)
    await first.api.ok('POST', `/schedules/${before.resting.id}/pause`, {})
    expect((await first.api.request('DELETE', `/schedules/${before.kept.id}`)).status).toBe(409)
    await first.stop()

    const schedules = {
      kept: { ...hourly, prompt: 'new' },
      moved: { at: '2099-01-01T00:00Z', prompt: 'old' },
      resting: hourly,
    }
    const second = await startInProcess(cluster.database, configFor(cluster.model, { schedules }), 'gateway')
    context.onTestFinished(second.stop)
    expect(await byName(second)).toMatchObject({
      kept: { id: before.kept.id, prompt: 'new', nextAt: before.kept.nextAt },
      moved: { nextAt: '2099-01-01T00:00:00.000Z' },
      resting: { status: 'paused' },
      gone: { status: 'ended' },
    })
  })

  test('a gateway that is killed mid-firing leaves one firing, by the other', async (context) => {
    const cluster = await startCluster(context)
    const doomed = await cluster.spawn('gateway')
    const schedule = await doomed.api.ok('POST', '/schedules', { prompt: 'once only', every: '1h' })
    // The firing stops here, after it has moved the due time and written its run.
    const lock = await holdOpen(urlOf(cluster.database), 'lock turnkeep.envelopes in share mode')
    await makeDue(cluster.database, schedule)
    await lock.waitedFor()
    const { api } = await cluster.join()
    expect(await runsOf(api, schedule)).toEqual([])
    doomed.child.kill('SIGKILL')
    await doomed.exited
    await lock.commit()
    expect(statuses(await endedRuns(api, schedule, 1))).toEqual(['completed'])
    expect(await cluster.sql('select from turnkeep.turns')).toHaveLength(1)
  })

  test('two gateways fire each of many due times once', async (context) => {
    const cluster = await startCluster(context)
    const [{ api }] = await Promise.all([cluster.join(), cluster.join()])
    const at = new Date(Date.now() + 1500).toISOString()
    const made = await Promise.all(
      Array.from({ length: 30 }, (_, index) =>
        api.ok('POST', '/schedules', { prompt: `job ${index}`, at, overlap: 'allow' }),
      ),
    )
    for (const schedule of made) expect(statuses(await endedRuns(api, schedule, 1))).toEqual(['completed'])
    expect(await cluster.sql('select from turnkeep.turns')).toHaveLength(30)
  })
})
