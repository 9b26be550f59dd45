import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { ended, plan } from '../rig/plans.ts'
import { columnsWith } from '../rig/stored.ts'
import { until } from '../rig/until.ts'
import { endedRuns, runNow } from '../schedules/history.ts'

const [DENVER, AUCKLAND, TOKYO] = ['America/Denver', 'Pacific/Auckland', 'Asia/Tokyo']
const agents = {
  helper: { tools: { allow: ['delegate', 'follow_up', 'schedule_*', 'board_*', 'signal_*'] } },
}
const timesIn = (call) => JSON.stringify(call.raw.messages).match(/(?<=Time: )[^\\]+/g)

onBothDatabases('the time that a model is told', (kind) => {
  const rig = useNode(kind, {
    agents,
    schedules: {
      cron: { prompt: 'the cron', cron: '0 0 1 6 *', timezone: AUCKLAND },
      interval: { prompt: 'the interval', every: '30d', timezone: TOKYO },
      plain: { prompt: 'the plain one', every: '30d' },
    },
    heartbeats: { helper: { every: '30d', checklist: '- the checklist', timezone: DENVER } },
  })
  async function zoneWith(text: string) {
    const call = await until(`the model has read "${text}"`, () =>
      rig.model.calls.findLast(
        ({ body: { messages } }) => messages.at(-1).role === 'user' && messages.at(-1).content.includes(text),
      ),
    )
    return timesIn(call).at(-1).split(' ')[3]
  }
  async function zoneFor(fields: object) {
    const text = randomUUID()
    await rig.api.ask(text, fields)
    return zoneWith(text)
  }
  const personOf = async (user: string) => (await rig.api.ok('GET', `/people?user=${user}`)).items[0]

  test('is in a person’s latest zone, in each of their conversations and in nobody else’s', async () => {
    expect(await zoneFor({ user: 'ada' })).toBe('UTC')
    expect(await zoneFor({ user: 'ada', timezone: DENVER })).toBe(DENVER)
    expect(await zoneFor({ user: 'ada' })).toBe(DENVER)
    expect(await zoneFor({ user: 'bob' })).toBe('UTC')
    expect(await zoneFor({ user: 'ada', timezone: TOKYO })).toBe(TOKYO)
    expect(await personOf('ada')).toMatchObject({ timezone: TOKYO })
  })

  test('is in a service’s zone for that message alone', async () => {
    expect(await zoneFor({ timezone: DENVER })).toBe(DENVER)
    expect(await zoneFor({})).toBe('UTC')
  })

  test('leaves the earlier prompt as it was when the zone changes', async () => {
    const from = { user: 'cy', thread: 'travels' }
    await rig.api.ask('at home', { ...from, timezone: DENVER })
    await rig.api.ask('abroad', { ...from, timezone: TOKYO })
    const [before, after] = ['at home', 'abroad'].map((text) => rig.model.callsWith(text)[0])
    expect(after.raw.messages.slice(0, before.raw.messages.length)).toEqual(before.raw.messages)
    expect(timesIn(after)).toEqual([
      expect.stringContaining(DENVER),
      expect.stringMatching(/Asia\/Tokyo \(UTC\+09:00\)$/),
    ])
  })

  test('is right for each of many messages that change one person’s zone at once', async () => {
    await rig.api.ask('hello', { user: 'di' })
    const zones = Array.from({ length: 12 }, (_, index) => [DENVER, AUCKLAND, TOKYO][index % 3])
    expect(await Promise.all(zones.map((timezone) => zoneFor({ user: 'di', timezone })))).toEqual(zones)
  })

  test('is in the zone that an admin has set, until it is taken away', async () => {
    await rig.api.ask('hello', { user: 'ed' })
    const path = `/people/${(await personOf('ed')).id}`
    expect(await rig.api.ok('PATCH', path, { timezone: AUCKLAND })).toMatchObject({ timezone: AUCKLAND })
    expect(await zoneFor({ user: 'ed' })).toBe(AUCKLAND)
    await rig.api.ok('PATCH', path, { timezone: null })
    expect(await zoneFor({ user: 'ed' })).toBe('UTC')
  })

  test('is never in a zone that does not exist', async () => {
    const { status, body } = await rig.api.request('POST', '/messages', {
      thread: 't',
      text: 'a',
      timezone: 'Denver',
    })
    expect([status, body.detail]).toEqual([
      400,
      'timezone: "Denver" is no time zone. Did you mean "America/Denver"?',
    ])
  })

  test('keeps its zone in a child, a follow-up and a task', async () => {
    const message = plan(rig.model, [
      ['delegate', { agent: 'helper', task: 'for the child' }],
      ['follow_up', { when: '0s', note: 'for later' }],
      ['board_create', { title: 'Work', tasks: [{ key: 'a', title: 'for the task', agent: 'helper' }] }],
    ])
    await ended(rig.api, await rig.api.send(message, { timezone: DENVER }))
    for (const text of ['for the child', 'for later', 'for the task'])
      expect(await zoneWith(text)).toBe(DENVER)
  })

  test.each([
    ['cron', 'the cron', AUCKLAND],
    ['interval', 'the interval', TOKYO],
    ['plain', 'the plain one', 'UTC'],
    ['helper', 'the checklist', DENVER],
  ])('is in its own zone for the schedule %s', async (name, text, zone) => {
    await runNow(rig.api, (await rig.api.ok('GET', `/schedules?name=${name}`)).items[0])
    expect(await zoneWith(text)).toBe(zone)
  })

  test('follows an edit of a schedule’s zone, which moves no due time of an interval', async () => {
    const made = await rig.api.ok('POST', '/schedules', { prompt: 'edited', every: '9d', timezone: DENVER })
    const edit = (fields: object) => rig.api.ok('PATCH', `/schedules/${made.id}`, fields)
    expect(await edit({ timezone: TOKYO })).toMatchObject({ timezone: TOKYO, nextAt: made.nextAt })
    expect(await edit({ prompt: 'edited again' })).toMatchObject({ timezone: TOKYO })
    await runNow(rig.api, made)
    expect(await zoneWith('edited again')).toBe(TOKYO)
  })

  test('gives a model’s schedule its person’s zone, unless it names one, and a run does not move the person', async () => {
    const message = plan(rig.model, [
      ['schedule_create', { prompt: 'at nine', cron: '0 9 1 6 *' }],
      ['schedule_create', { prompt: 'once', at: '2099-07-01T09:00' }],
      ['schedule_create', { prompt: 'over there', cron: '0 9 1 6 *', timezone: TOKYO }],
    ])
    const { reply } = await rig.api.ask(message, { user: 'flo', timezone: DENVER })
    expect(reply).toContain('Next at Wednesday 2099-07-01 09:00 America/Denver (UTC-06:00).')
    const { items } = await rig.api.ok('GET', '/schedules')
    const [nine, once, there] = ['at nine', 'once', 'over there'].map((text) =>
      items.find(({ prompt }) => prompt === text),
    )
    expect([nine.timing.timezone, once.timing.at]).toEqual([DENVER, '2099-07-01T15:00:00.000Z'])
    await runNow(rig.api, there)
    await endedRuns(rig.api, there, 1)
    expect(await zoneWith('over there')).toBe(TOKYO)
    expect(await personOf('flo')).toMatchObject({ timezone: DENVER })
  })

  test.each([
    [AUCKLAND, AUCKLAND],
    ['Nowhere/Land', 'UTC'],
  ])('is for `turnkeep send` on a machine with TZ=%s in %s', async (TZ, zone) => {
    const text = randomUUID()
    const env = { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN, TZ }
    expect((await run(['send', text], { env })).code).toBe(0)
    expect(await zoneWith(text)).toBe(zone)
  })
})

test('erasing a person leaves their zone in no column', async (context) => {
  const { database, model, join } = await startCluster(context, eitherDatabase, { agents })
  const first = await join()
  const message = plan(model, [
    ['delegate', { agent: 'helper', task: 'help' }],
    ['follow_up', { when: '30d', note: 'later' }],
    ['schedule_create', { prompt: 'daily', cron: '0 9 1 6 *' }],
    ['board_create', { title: 'Work', tasks: [{ key: 'a', title: 'a' }] }],
  ])
  const shared = await first.api.send('for everyone')
  await ended(first.api, await first.api.send(message, { user: 'ada', timezone: DENVER }))
  await first.api.ask('me too', { user: 'ada', conversationId: shared.conversationId })
  await first.stop()
  expect(await columnsWith(database, DENVER)).toEqual(
    expect.arrayContaining(['person_timezones.timezone', 'turns.mandate', 'events.data', 'work_tasks.maker']),
  )
  const second = await join()
  const [{ id }] = (await second.api.ok('GET', '/people?user=ada')).items
  expect(await second.api.ok('POST', `/people/${id}/erase`, {})).toMatchObject({ timezone: null })
  expect((await second.api.request('PATCH', `/people/${id}`, { timezone: DENVER })).status).toBe(409)
  await second.stop()
  expect(await columnsWith(database, DENVER)).toEqual([])
})
