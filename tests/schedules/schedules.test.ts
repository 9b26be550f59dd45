import { randomUUID } from 'node:crypto'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import type { ModelCall } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan, statusesOf } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { alertsOf, endedRuns, makeDue, runNow, runsOf, statuses, urlOf } from './history.ts'

const [service, surface] = [await startToolServer(), await startTestSurface()]
afterAll(() => Promise.all([service.close(), surface.close()]))

const config = {
  agents: {
    helper: { tools: { allow: ['schedule_*', 'note'], ask: ['refund'] } },
    wary: { tools: { allow: ['note'], deny: [{ tool: 'note', when: { surface: 'schedule' } }] } },
  },
  tools: { note: service.tool('note'), refund: service.tool('refund') },
  workflows: {
    digest: {
      agent: 'helper',
      inputs: { topic: 'string' },
      steps: { write: { prompt: 'about {{inputs.topic}}' } },
    },
  },
  surfaces: { team: surface.config() },
}

onBothDatabases('a one-off schedule', (kind) => {
  const rig = useNode(kind, config)

  test('fires at its time, delivers to its target, and ends', async () => {
    const [at, deliver] = [new Date(Date.now() + 300).toISOString(), { surface: 'team', address: kind }]
    const made = await rig.api.request('POST', '/schedules', { agent: 'helper', prompt: 'ping', at, deliver })
    expect(made.status).toBe(201)
    const [run] = await endedRuns(rig.api, made.body, 1)
    expect(run).toMatchObject({ status: 'completed', dueAt: at })
    expect(run.createdAt >= at).toBe(true)
    expect(await surface.textsAt(kind)).toEqual(['re: ping'])
    expect(await rig.api.ok('GET', `/schedules/${made.body.id}`)).toMatchObject({
      status: 'ended',
      nextAt: null,
    })
  })
})

describe.skipIf(!hasPostgres)('a schedule', () => {
  const rig = useNode('postgres', config)
  const create = (fields: object = {}, api = rig.api) =>
    api.ok('POST', '/schedules', {
      prompt: randomUUID(),
      ...(!('cron' in fields) && { every: '1h' }),
      ...fields,
    })
  const read = ({ id }: { id: string }) => rig.api.ok('GET', `/schedules/${id}`)

  test.each([
    [{ cron: '0 25 * * *' }, /^cron: .*hour: 25/],
    [{ cron: '@daily', timezone: 'Europe/Pariss' }, /^timezone: .*"Europe\/Paris"/],
    [{ every: '1h', workflow: 'digest' }, /exactly one of "prompt"/],
    [{ every: '1h', prompt: undefined, workflow: 'digest' }, /^inputs.topic: .*required/],
    [{ every: 'often' }, /^every: /],
    [{ at: '2020-01-01T00:00:00Z' }, /^at: .*has passed/],
    [{ every: '1h', deliver: { surface: 'tema' } }, /^deliver: .*"team"/],
  ])('is refused for %j', async (fields, detail) => {
    const { status, body } = await rig.api.request('POST', '/schedules', { prompt: 'x', ...fields })
    expect([status, body.detail]).toEqual([400, expect.stringMatching(detail)])
  })

  test.each([
    ['30 1 * * *', '2024-03-09'],
    ['30 2 * * *', '2024-03-09'],
    ['30 1 * * *', '2024-11-02'],
    ['30 2 * * *', '2024-11-02'],
  ])('"%s" in New York is due once a local day from %s, as its preview says', async (cron, day) => {
    const when = { cron, timezone: 'America/New_York' }
    const { times } = await rig.api.ok('POST', '/schedules/preview', {
      ...when,
      from: `${day}T00:00:00Z`,
      count: 1000,
    })
    const days = times.map((time: string) =>
      Date.parse(new Date(time).toLocaleDateString('sv', { timeZone: when.timezone })),
    )
    expect(days).toEqual(days.map((_: number, index: number) => Date.parse(day) + index * 86_400_000))

    const schedule = await create(when)
    await runSql(urlOf(rig.database), 'update turnkeep.schedules set next_at = $2 where id = $1', [
      schedule.id,
      times[0],
    ])
    const runs = await until('it has caught up', async () => {
      const seen = await runsOf(rig.api, schedule)
      return seen.at(-1)?.status === 'completed' && seen
    })
    const dayOf = (time = '') => Math.floor(Date.parse(time) / 86_400_000)
    expect(runs.slice(0, 2).map(({ dueAt }) => dueAt)).toEqual([times[0], times[runs[0].times]])
    expect(runs.reduce((sum, run) => sum + run.times, 0)).toBe(
      dayOf(runs.at(-1)?.dueAt) - dayOf(times[0]) + 1,
    )
  })

  test('that fails with no chat to report to says so, alerts, and is paused by repeated failure', async () => {
    const schedule = await create({ maxFailures: 2 })
    const answer = async (fails: boolean, count: number) => {
      rig.model.script(schedule.prompt, (call) => (fails ? call.refuse(400) : call.reply()))
      await runNow(rig.api, schedule)
      return (await endedRuns(rig.api, schedule, count)).at(-1)
    }
    expect(await answer(true, 1)).toMatchObject({ status: 'failed', detail: expect.stringMatching(/\w/) })
    expect(await alertsOf(rig.api, schedule)).toEqual(['schedule_failed'])
    await answer(false, 2)
    expect(await alertsOf(rig.api, schedule)).toEqual([])
    await answer(true, 3)
    expect((await read(schedule)).status).toBe('active')
    await answer(true, 4)
    expect(await read(schedule)).toMatchObject({ status: 'paused', nextAt: null })
    expect(await alertsOf(rig.api, schedule)).toEqual(['schedule_failed', 'schedule_stopped'])
    expect(await rig.api.ok('POST', `/schedules/${schedule.id}/resume`, {})).toMatchObject({
      status: 'active',
      failures: 0,
    })
    expect(await alertsOf(rig.api, schedule)).toEqual([])
  })

  test.each([
    ['skip', 'skipped', ['completed', 'skipped']],
    ['queue', 'queued', ['completed', 'completed']],
    ['replace', 'queued', ['cancelled', 'completed']],
    ['allow', 'running', ['completed', 'completed']],
  ])('with overlap: %s has its second run %s', async (overlap, second, outcomes) => {
    const schedule = await create({ overlap })
    const held = rig.model.hold(schedule.prompt)
    await runNow(rig.api, schedule)
    const first = await held.next()
    rig.model.script(schedule.prompt, (call) => call.reply())
    expect((await runNow(rig.api, schedule)).status).toBe(second)
    if (overlap !== 'replace') first.reply()
    expect(statuses(await endedRuns(rig.api, schedule, 2))).toEqual(outcomes)
  })

  test('starts a workflow, whose item decides how the run ends', async () => {
    const schedule = await create({ prompt: undefined, workflow: 'digest', inputs: { topic: 'tea' } })
    const calls: ModelCall[] = []
    const asked = () => until('the step runs', () => calls.shift())
    rig.model.otherwise((call) => calls.push(call))
    onTestFinished(() => rig.model.otherwise())
    await makeDue(rig.database, schedule)
    const first = await asked()
    expect(first.unanswered.join()).toContain('about tea')
    expect((await runNow(rig.api, schedule)).status).toBe('skipped')
    first.reply()
    await endedRuns(rig.api, schedule, 2)
    await runNow(rig.api, schedule)
    ;(await asked()).refuse(400)
    expect(statuses(await endedRuns(rig.api, schedule, 3))).toEqual(['completed', 'skipped', 'failed'])
    expect(await alertsOf(rig.api, schedule)).toEqual(['schedule_failed'])
  })

  test('queues ten runs at most, and a pause cancels those that wait', async () => {
    const schedule = await create({ overlap: 'queue' })
    const held = rig.model.hold(schedule.prompt)
    for (let run = 0; run < 11; run++) await runNow(rig.api, schedule)
    await rig.api.ok('POST', `/schedules/${schedule.id}/pause`, {})
    ;(await held.next()).reply()
    expect(statuses(await endedRuns(rig.api, schedule, 11))).toEqual([
      'completed',
      ...Array(9).fill('cancelled'),
      'skipped',
    ])
  })

  test('meets the same policy as a chat, and its tool list only narrows', async () => {
    const order = randomUUID()
    const gated = await runNow(rig.api, await create({ prompt: plan(rig.model, [['refund', { order }]]) }))
    const approval = await approvalOf(rig.api, gated)
    expect(service.requestsFor(order)).toEqual([])
    await decide(rig.api, approval, 'approve')
    await ended(rig.api, gated)
    expect(service.requestsFor(order)).toHaveLength(1)

    const denied = await runNow(
      rig.api,
      await create({ agent: 'wary', prompt: plan(rig.model, [['note', { order }]]) }),
    )
    await ended(rig.api, denied)
    expect(await statusesOf(rig.api, denied)).toEqual(['denied'])

    const narrow = await create({ tools: ['note', 'delegate'] })
    await ended(rig.api, await runNow(rig.api, narrow))
    expect(rig.model.callsWith(narrow.prompt)[0].body.tools?.map((tool) => tool.function.name)).toEqual([
      'note',
    ])
  })

  test('that an agent makes reports where it was made, for that person alone, until their token is revoked', async () => {
    const [ann, bob] = [await rig.api.as('user', { user: 'ann' }), await rig.api.as('user', { user: 'bob' })]
    const made = await ann.ask(
      plan(rig.model, [['schedule_create', { prompt: 'water the plants', every: '1d' }]]),
    )
    const schedule = { id: made.reply.split(':')[0] }
    await makeDue(rig.database, schedule)
    const [run] = await endedRuns(rig.api, schedule, 1)
    expect(await ann.turn(run)).toMatchObject({
      conversationId: made.conversationId,
      principal: { user: 'ann', role: 'user' },
      reply: expect.stringContaining('water the plants'),
    })

    const meddling = plan(
      rig.model,
      [['schedule_list']],
      [['schedule_change', { ...schedule, change: 'pause' }]],
    )
    expect((await bob.ask(meddling)).reply).toMatch(/There are none.\n.*has no schedule/)
    expect((await (await rig.api.as('viewer')).request('GET', `/schedules/${schedule.id}`)).status).toBe(404)
    expect((await ann.ask(meddling)).reply).toMatch(/Next at.*water the plants.*\n.*Paused/)
    await ann.ask(plan(rig.model, [['schedule_change', { ...schedule, change: 'resume' }]]))

    await rig.api.ok('DELETE', `/tokens/${ann.id}`)
    await makeDue(rig.database, schedule)
    expect((await endedRuns(rig.api, schedule, 2))[1]).toMatchObject({ status: 'cancelled', turnId: null })
    expect(await read(schedule)).toMatchObject({
      status: 'ended',
      reason: expect.stringContaining('revoked'),
    })
    expect(await alertsOf(rig.api, schedule)).toEqual(['schedule_stopped'])
  })

  test('that a narrowed turn makes is as narrow, and has the same target', async () => {
    const prompt = plan(rig.model, [['schedule_create', { prompt: 'the inner task', every: '1d' }]])
    const outer = await create({
      prompt,
      tools: ['schedule_create'],
      deliver: { surface: 'team', address: 'inner' },
    })
    const { reply } = await ended(rig.api, await runNow(rig.api, outer))
    await ended(rig.api, await runNow(rig.api, { id: reply.split(':')[0] }))
    expect((await surface.textsAt('inner', 2))[1]).toContain('the inner task')
    const call = rig.model.calls.findLast(({ unanswered }) => unanswered.join().includes('the inner task'))
    expect(call?.body.tools?.map((tool) => tool.function.name)).toEqual(['schedule_create'])
  })

  test('that an agent makes is bounded in pace and number', async () => {
    const making = (fields: object): [string, object] => [
      'schedule_create',
      { prompt: randomUUID(), ...fields },
    ]
    const calls = [
      making({ cron: '0,1 9 * * *', timezone: 'UTC' }),
      making({ cron: '@daily' }),
      ...Array.from({ length: 21 }, () => making({ every: '1d' })),
    ]
    const { reply } = await rig.api.ask(plan(rig.model, calls), { user: 'cy' })
    expect(reply).toMatch(/5 minutes apart.\n.*timezone.*\n(.*Next at.*\n){20}.*keep 20 schedules/)
  })
})
