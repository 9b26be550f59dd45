import { describe, expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newEmbedded, newPostgres, scratchFolder } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { actionsOf, approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'

describe.skipIf(!hasPostgres)('pending work that is backed up while serving', () => {
  test.for([
    ['embedded', 'postgres'],
    ['postgres', 'embedded'],
  ] as const)(
    'is held after the way from %s to %s, and goes on once released',
    async ([from, to], context) => {
      const [tools, platform, chat] = [
        await startToolServer(),
        await startTestSurface(),
        await startTestChat(),
      ]
      for (const each of [tools, platform, chat]) context.onTestFinished(each.close)
      const parts = {
        agents: {
          helper: {
            queueMode: 'followup',
            tools: { allow: ['pay', 'delegate', 'follow_up'], ask: ['refund'] },
          },
        },
        tools: { pay: tools.tool('pay'), refund: tools.tool('refund') },
        surfaces: { team: platform.config(), chat: chat.config() },
        runtime: { shutdownGrace: '10ms' },
      }
      const { model, join } = await startCluster(context, from, parts)
      const old = await join()

      const child = plan(model, [['refund', { order: 'asked' }]])
      const parent = await old.api.send(plan(model, [['delegate', { task: child }]]), { thread: 'waits' })
      const approval = await until(
        'the child asks',
        async () => (await old.api.ok('GET', '/approvals')).items[0],
      )
      await approvalOf(old.api, approval)
      const queued = await old.api.send('behind it', { thread: 'waits', id: 'once' })
      const paying = tools.hold('started')
      const started = await old.api.send(plan(model, [['pay', { order: 'started' }]]))
      await paying.next()
      model.script('in two parts', (call) => call.reply('one\n---\ntwo'))
      let isDown = true
      platform.script('room', (request) => (isDown ? request.fail(429, 'Later.', 1) : request.accept()))
      const hook = await createWebhook(old.api, {
        prompt: 'in two parts',
        deliver: { surface: 'team', address: 'room' },
      })
      model.otherwise((call) =>
        call.reply(call.unanswered[0].includes('in two parts') ? 'one\n---\ntwo' : undefined),
      )
      await hook.post({})
      await until('it was refused', async () => (await old.api.ok('GET', '/deliveries')).items[0]?.error)
      const schedule = await old.api.ok('POST', '/schedules', {
        agent: 'helper',
        prompt: 'tidy',
        every: '30d',
      })
      const reminded = await old.api.ask(plan(model, [['follow_up', { when: '200d', note: 'look again' }]]))
      expect(reminded.reply).toMatch(/^Set for/)

      const file = `${scratchFolder()}/night.backup`
      const envOf = ({ url }) => ({ env: { TURNKEEP_URL: url, TURNKEEP_TOKEN: SERVER_TOKEN } })
      const saved = await run(['backup', file], envOf(old))
      expect(saved).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Saved \d+ rows/) })
      expect(saved.stderr).toContain('Saving: 100%')
      // The old server goes on, and posts what the backup has as pending.
      isDown = false
      await platform.textsAt('room', 2)
      await old.stop()

      const database = await (to === 'postgres' ? newPostgres() : newEmbedded())
      const where = 'url' in database ? ['--database-url', database.url] : ['--data-dir', database.dataDir]
      const restored = await run(['restore', file, ...where], { env: { TURNKEEP_RESUME: 'false' } })
      expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining('It is held') })
      const [modelCalls, chatCalls] = [model.calls.length, chat.calls.length]
      const { api, logs, stop, url } = await startInProcess(database, configFor(model, parts))
      context.onTestFinished(stop)

      expect(logs.join()).toContain('is held')
      expect(await (await fetch(`${url}/readyz`)).json()).toEqual({ status: 'ready', held: true })
      await until(
        'the started action is unknown',
        async () => (await actionsOf(api, started))[0].status === 'unknown',
      )
      expect(await requeuesOf(api, started)).toEqual(['crashed'])
      expect(await api.send('behind it', { thread: 'waits', id: 'once' })).toEqual({
        ...queued,
        duplicate: true,
      })
      await expect(chat.at(api).say('anyone there?')).rejects.toThrow('503')
      const due = await api.ok('POST', '/schedules', {
        agent: 'helper',
        prompt: 'due',
        at: new Date(Date.now() + 300).toISOString(),
      })
      const fresh = await api.send('while held')
      // The wait spans two rounds of every loop that could start something.
      expect((await api.ok('GET', `/turns/${fresh.turnId}?wait=2`)).status).toBe('queued')
      expect((await api.ok('GET', '/hold')).work).toEqual({
        queuedTurns: 3,
        waitingTurns: 2,
        pendingApprovals: 1,
        approvedActions: 0,
        unknownActions: 1,
        dueSchedules: 1,
        pendingDeliveries: 1,
      })
      expect([model.calls.length, chat.calls.length]).toEqual([modelCalls, chatCalls])
      expect((await run(['hold'], envOf(api))).stdout).toMatch(/is held.*Unknown actions +1/s)

      expect((await run(['hold', 'release'], envOf(api))).stdout).toMatch(/^Released/)
      expect((await api.settled(fresh)).reply).toBe('re: while held')
      expect((await ended(api, started)).reply).toContain('unknown')
      await decide(api, approval, 'approve')
      expect((await ended(api, parent)).reply).toContain('done')
      expect((await ended(api, queued)).reply).toBe('re: behind it')
      await until(
        'the schedule has run',
        async () => (await api.ok('GET', `/schedules/${due.id}/runs`)).items[0],
      )
      expect((await api.ok('GET', `/schedules/${schedule.id}`)).nextAt).toBe(schedule.nextAt)
      await until(
        'nothing is left to deliver',
        async () => (await api.ok('GET', '/hold')).work.pendingDeliveries === 0,
      )
      expect(platform.postsAt('room').map(({ text }) => text)).toEqual(['one', 'two'])
      expect([tools.requestsFor('started').length, tools.requestsFor('asked').length]).toEqual([1, 1])
      await until('the connector listens', () =>
        chat.calls.slice(chatCalls).some(({ method }) => method === 'listen'),
      )
      expect((await api.ok('GET', '/audit')).items.map(({ what }) => what)).toContain('hold.released')
    },
  )
})
