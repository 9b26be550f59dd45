import { describe, expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { until } from '../rig/until.ts'

async function setUp(context, settings: object = {}) {
  const platform = await startTestChat()
  context.onTestFinished(platform.close)
  const cluster = await startCluster(context, 'postgres', {
    agents: { helper: { queueMode: 'followup' } },
    surfaces: { chat: platform.config(settings) },
  })
  return { platform, cluster }
}

const health = (api, status: string, test = (_) => true) =>
  until(`the surface is ${status}`, async () =>
    (await api.ok('GET', '/surfaces')).items.find((each) => each.status === status && test(each)),
  )

describe.runIf(hasPostgres)('listening to a surface', () => {
  test('one gateway listens, and its heir answers what was posted in the gap, once and in order', async (context) => {
    const { platform, cluster } = await setUp(context)
    const listens = () => platform.calls.filter(({ method }) => method === 'listen').length
    const doomed = await cluster.spawn()
    const { nodeId } = await health(doomed.api, 'ok')
    const heir = await cluster.join()
    const thread = await platform.at(doomed.api).say('before')
    await platform.at(doomed.api).say('dm before', { channel: 'D-ada' })
    await Promise.all([platform.textsAt(thread.address), platform.textsAt('D-ada')])
    expect(listens()).toBe(1)

    const missed = platform.write('new thread')
    platform.write('and on', { thread: missed.id, mention: false })
    platform.write('follow-up', { thread: thread.id, mention: false })
    const repeated = platform.write('dm 1', { channel: 'D-ada' })
    platform.write('dm 2', { channel: 'D-ada' })
    await doomed.end('SIGKILL')
    await health(heir.api, 'ok', (each) => each.nodeId !== nodeId)
    await platform.at(heir.api).hand(repeated)
    await platform.at(heir.api).say('dm 3', { channel: 'D-ada' })

    expect(await platform.textsAt('D-ada', 4)).toEqual(['re: dm before', 're: dm 1', 're: dm 2', 're: dm 3'])
    expect(await platform.textsAt(thread.address, 2)).toEqual(['re: before', 're: follow-up'])
    expect(await platform.textsAt(missed.address, 2)).toEqual(['re: new thread', 're: and on'])
    expect(listens()).toBe(2)
  })

  test('it is degraded while a gap cannot be fetched, and a gap past the bound raises an alert', async (context) => {
    const { platform, cluster } = await setUp(context, { catchUp: { messages: 2 }, alerts: 'ops' })
    const { api } = await cluster.join()
    await health(api, 'ok')
    const mend = platform.fault(({ method }) => method === 'history' && { status: 503 })
    const missed = ['1', '2', '3'].map((text) => platform.write(text))
    await platform.at(api).catchUp()
    await health(api, 'degraded', ({ detail }) => detail.includes('Cannot fetch what was missed in general'))
    mend()
    await health(api, 'ok')
    expect(await platform.textsAt(missed[2].address)).toEqual(['re: 3'])
    expect(platform.postsAt(missed[0].address)).toEqual([])
    expect(await platform.textsAt('ops')).toEqual([
      expect.stringContaining('may have left messages unanswered'),
    ])
  })

  test('a gap with more places in use than it fetches raises an alert', async (context) => {
    const { platform, cluster } = await setUp(context, { catchUp: { places: 2 } })
    const { api } = await cluster.join()
    async function alertsAfterGap(...newPlaces: string[]) {
      for (const channel of newPlaces) await platform.at(api).say('hello', { channel })
      const missed = platform.write('missed')
      await platform.at(api).catchUp()
      await platform.textsAt(missed.address)
      return (await api.ok('GET', '/alerts')).items
    }
    await health(api, 'ok')
    for (const channel of ['D-1', 'D-2', 'D-3']) await platform.at(api).say('long ago', { channel })
    await cluster.sql(`update turnkeep.places set updated_at = now() - interval '2 days'`)
    expect(await alertsAfterGap('D-4', 'D-5')).toEqual([])
    expect(await alertsAfterGap('D-6')).toMatchObject([{ kind: 'surface', target: 'chat gap' }])
  })

  test('a surface that cannot connect says why and is tried again, while the rest runs on', async (context) => {
    const { platform, cluster } = await setUp(context)
    const mend = platform.fault(
      ({ method }) => method === 'listen' && { status: 401, reason: 'Renew the token.' },
    )
    const { api } = await cluster.join()
    await health(api, 'down')
    const { stdout } = await run(['surfaces'], {
      env: { TURNKEEP_URL: api.url, TURNKEEP_TOKEN: SERVER_TOKEN },
    })
    expect(stdout).toMatch(/chat +module +down .* Renew the token\./)
    expect((await api.ok('GET', '/alerts')).items).toMatchObject([{ kind: 'surface', target: 'chat' }])
    expect((await api.ask('still there?')).reply).toBe('re: still there?')
    mend()
    await health(api, 'ok')
    await until('its alert is closed', async () => (await api.ok('GET', '/alerts')).items.length === 0)
  })

  test('a dead letter is posted to the alerts channel, once', async (context) => {
    const { platform, cluster } = await setUp(context, { alerts: 'ops' })
    const [{ api }] = [await cluster.join(), await cluster.join()]
    platform.fault(({ method, post }) => method === 'send' && post.address === 'D-ada' && { status: 403 })
    for (const [index, text] of ['a', 'b'].entries()) {
      await platform.at(api).say(text, { channel: 'D-ada' })
      await platform.textsAt('ops', index + 1)
    }
    const alerts = (await api.ok('GET', '/alerts')).items.toReversed()
    expect(await platform.textsAt('ops')).toEqual(
      alerts.map(({ target }) => expect.stringContaining(`dead_letter ${target}`)),
    )
  })
})
