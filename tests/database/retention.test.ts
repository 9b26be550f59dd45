import { Config } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { columnsWith, withSql } from '../rig/stored.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'

onBothDatabases('retention', (kind) => {
  test('deletes all of what is old and over, and nothing that is still needed', async (context) => {
    const [tools, platform] = [await startToolServer(), await startTestSurface()]
    for (const each of [tools, platform]) context.onTestFinished(each.close)
    tools.script('lost', (request) => request.answer('', 502))
    platform.script('nowhere', (request) => request.fail(404))
    const allow = ['delegate', 'follow_up', 'schedule_create', 'board_*', 'pay']
    const parts = {
      agents: { helper: { tools: { allow, ask: [{ tool: 'refund', always: true }] } } },
      tools: { pay: tools.tool('pay'), refund: tools.tool('refund') },
      surfaces: { team: platform.config() },
    }
    const { database, model, join } = await startCluster(context, kind, parts)
    const first = await join()
    const calling = (name: string, input: object) => first.api.ask(plan(model, [[name, input]]))
    async function approved(order: string, more = {}) {
      const turn = await first.api.send(plan(model, [['refund', { order }]]))
      await decide(first.api, await approvalOf(first.api, turn), 'approve', more)
      return ended(first.api, turn)
    }
    async function delivered(address: string, status: string) {
      const { body } = await (await createWebhook(first.api, { deliver: { surface: 'team', address } })).post(
        {},
      )
      const path = `/deliveries?status=${status}&turnId=${body.turnId}`
      await until(`it is ${status}`, async () => (await first.api.ok('GET', path)).items[0])
      return body
    }

    const attachments = [{ name: 'a', mediaType: 'text/plain', data: btoa('bygone') }]
    const over = {
      chat: await first.api.ask('bygone', { thread: 'old', attachments }),
      parent: await calling('delegate', { task: 'bygone child' }),
      approved: await approved('bygone'),
      delivered: await delivered('room', 'delivered'),
    }
    const needed = {
      waiting: await calling('refund', { order: 'asked' }),
      granted: await approved('always', { always: true }),
      unknown: await calling('pay', { order: 'lost' }),
      followUp: await calling('follow_up', { when: '300d', note: 'n' }),
      scheduled: await calling('schedule_create', { prompt: 'p', every: '30d' }),
      signalled: await calling('board_signal', { note: 'n', when: '300d' }),
      working: await calling('board_create', { title: 'Open' }),
      deadLetter: await delivered('nowhere', 'dead'),
      recent: await first.api.ask('recent'),
    }
    const closed = await first.api.ok('POST', '/work', { title: 'bygone' })
    await first.api.ok('POST', `/work/${closed.id}/close`, { version: closed.version, cancel: true })
    await first.stop()
    await withSql(database, (run) =>
      run(`update conversations set updated_at = now() - case id when '${needed.recent.conversationId}'
          then interval '89 days' else interval '91 days' end;
        -- A child's time-out would have passed by then.
        delete from turnkeep_queue.job where data->>'name' = 'cancel';
        update work_items set closed_at = closed_at - interval '91 days', created_at = now() - interval '1 year';
        insert into audit (workspace_id, actor, what, target, detail, created_at)
          select 'default', '{}', 'bygone', '', '{}', now() - interval '2 years' from generate_series(1, 2500);
        insert into events (workspace_id, conversation_id, seq, type, version, data, size)
          select 'default', '${over.chat.conversationId}', 1000 + n, 'notice', 1, '{"text": "bygone"}', 1
          from generate_series(1, 2500) as n`),
    )
    const statusesOf = async ({ api }, all: object) =>
      Object.fromEntries(
        await Promise.all(
          Object.entries(all).map(async ([name, { conversationId }]) => [
            name,
            (await api.request('GET', `/conversations/${conversationId}`)).status,
          ]),
        ),
      )
    const each = (all: object, status: number) =>
      Object.fromEntries(Object.keys(all).map((name) => [name, status]))

    const byDefault = await join()
    await byDefault.api.ask('meanwhile')
    expect(await statusesOf(byDefault, over)).toEqual(each(over, 200))
    await byDefault.stop()

    const retention = { conversations: '90d', work: '90 days', audit: '1y' }
    const node = await startInProcess(database, configFor(model, { ...parts, retention }))
    context.onTestFinished(node.stop)
    const report = await until('it has swept', () =>
      node.logs.find((line) => /Deleted idle|failed/.test(line)),
    )
    expect(report).toContain('"count":5')
    expect(await statusesOf(node, over)).toEqual(each(over, 404))
    expect(await statusesOf(node, needed)).toEqual(each(needed, 200))
    expect((await node.api.ok('GET', '/work')).items.map(({ title }) => title)).toEqual(['Open'])
    expect((await node.api.ok('GET', '/audit')).items).not.toEqual([])
    expect(await node.api.send('anew', { thread: 'old' })).toMatchObject({ seq: 1 })
    await node.stop()
    expect(await columnsWith(database, 'bygone')).toEqual([])
  })
})

test.runIf(hasPostgres)('an expired conversation is out of sight before it is deleted', async (context) => {
  const { database, join } = await startCluster(context, 'postgres', {})
  const { api } = await join()
  const [old, kept] = [await api.ask('old'), await api.ask('kept')]
  await withSql(database, (run) => run(`update conversations set expired = id = '${old.conversationId}'`))
  expect((await api.ok('GET', '/conversations')).items.map(({ id }) => id)).toEqual([kept.conversationId])
  for (const path of [`/conversations/${old.conversationId}`, `/turns/${old.id}`])
    expect(await api.request('GET', path)).toMatchObject({ status: 404 })
})

test('an age is off, or at least as long as repeats are known', () => {
  const parse = (audit: unknown) =>
    Config.safeParse(configFor({ baseUrl: 'http://127.0.0.1:1' }, { retention: { audit } }))
  for (const off of ['off', false, undefined]) expect(parse(off).data.retention.audit).toBeUndefined()
  expect(parse('30d').data.retention.audit).toBe(30 * 86_400_000)
  for (const bad of ['29d', 90, '6m', 'soon']) expect(parse(bad).error.message).toContain('from 30 days')
})
