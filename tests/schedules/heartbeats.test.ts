import { Config, check, SILENCE } from '@turnkeep/contracts'
import { afterAll, describe, expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { hasPostgres } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { ended } from '../rig/plans.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { endedRuns, makeDue, runNow, statuses } from './history.ts'

const surface = await startTestSurface()
afterAll(surface.close)

describe.skipIf(!hasPostgres)('a heartbeat', () => {
  const rig = useNode('postgres', {
    agents: { helper: {}, idle: {}, plain: {} },
    surfaces: { team: surface.config() },
    heartbeats: {
      helper: { checklist: '- Is the disk full?', deliver: { surface: 'team', address: 'owner' } },
      idle: { checklist: '# To check\n\n- [ ]\n<!-- add items\nhere -->\n' },
    },
  })
  const heartbeatsOf = async (agent: string) => (await rig.api.ok('GET', `/schedules?agent=${agent}`)).items

  test('is off unless configured', async () => {
    expect(await heartbeatsOf('plain')).toEqual([])
  })

  test('calls no model in a week of beats with nothing to check, and does once something is pinned', async () => {
    const [heartbeat] = await heartbeatsOf('idle')
    await makeDue(rig.database, heartbeat)
    await endedRuns(rig.api, heartbeat, 1)
    for (let beat = 1; beat < 7 * 48; beat++) await runNow(rig.api, heartbeat)
    expect(statuses(await endedRuns(rig.api, heartbeat, 1))).toEqual(Array(7 * 48).fill('skipped'))
    expect(rig.model.calls).toEqual([])

    await rig.api.ok('POST', `/conversations/${heartbeat.conversationId}/state`, {
      key: 'deploy',
      value: 'Watch release 12.',
    })
    for (const _beat of [1, 2]) {
      await ended(rig.api, await runNow(rig.api, heartbeat))
      expect(JSON.stringify(rig.model.calls.at(-1)?.raw)).toContain('Watch release 12.')
    }
  })

  test('speaks only to its stored target, whoever wrote last, is silent with nothing to say, and stays small', async () => {
    const [heartbeat] = await heartbeatsOf('helper')
    const stranger = await rig.api.ask('a private word', { user: 'mallory' })
    const replies = [SILENCE, 'The disk is full.', `**${SILENCE}.**`, 'The disk is on fire.']
    const prompts: string[] = []
    rig.model.otherwise((call) => call.reply(replies[prompts.push(JSON.stringify(call.raw.messages)) - 1]))
    await makeDue(rig.database, heartbeat)
    await endedRuns(rig.api, heartbeat, 1)
    for (const _beat of [2, 3, 4]) await ended(rig.api, await runNow(rig.api, heartbeat))

    expect(await surface.textsAt('owner', 2)).toEqual(['The disk is full.', 'The disk is on fire.'])
    expect(surface.posts).toHaveLength(2)
    expect(await rig.api.replies(stranger)).toEqual(['re: a private word'])
    expect(await rig.api.replies(heartbeat)).toEqual(replies)
    expect(prompts.join()).not.toContain('a private word')
    expect(prompts[3]?.match(/Is the disk full\?|The disk is full\./g)).toEqual([
      'Is the disk full?',
      'The disk is full.',
    ])
  })
})

test.each([
  [{ schedules: { a: { prompt: 'x', cron: '0 9 * * FUN' } } }, 'schedules.a.cron', /no cron expression/],
  [
    { schedules: { a: { prompt: 'x', every: '1h', agent: 'helpr' } } },
    'schedules.a',
    /Did you mean "helper"/,
  ],
  [{ schedules: { a: { prompt: 'x', every: '1h', deliver: 'team' } } }, 'schedules.a.deliver', /no surface/],
  [{ heartbeats: { helper: { every: 'hourly' } } }, 'heartbeats.helper.every', /not a duration/],
  [
    { heartbeats: { helper: { activeHours: { from: '9am', to: '17:00', timezone: 'UTC' } } } },
    'heartbeats.helper.activeHours.from',
    /like 09:00/,
  ],
])('the config refuses %j', (parts, path, message) => {
  expect(check(Config, configFor({ baseUrl: 'http://127.0.0.1:1/v1' }, parts))).toEqual({
    ok: false,
    mistakes: [{ path: path.split('.'), message: expect.stringMatching(message) }],
  })
})
