/** A sign-in with OIDC counts only while the present config would allow it. */
import { afterAll, describe, expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { configFor } from '../rig/config.ts'
import { withCookie } from '../rig/cookies.ts'
import { hasPostgres } from '../rig/databases.ts'
import { startIdentityProvider } from '../rig/identity-provider.ts'
import { startInProcess } from '../rig/in-process.ts'
import { ended, plan } from '../rig/plans.ts'
import { apiOfBrowser } from '../rig/signed-in.ts'
import { until } from '../rig/until.ts'

const publicUrl = 'https://agents.example.com'
const provider = await startIdentityProvider(publicUrl, {
  ada: { groups: ['platform', 'the-claim-of-ada'] },
  bob: { groups: ['support'] },
})
afterAll(provider.close)
const operator = { groups: 'support' }
const oidc = { ...provider.config, roles: { admin: { groups: 'platform' }, operator } }
const withoutAda = { ...oidc, roles: { operator } }

async function start(context) {
  const parts = { publicUrl, agents: { helper: { tools: { allow: ['follow_up'] } } } }
  const cluster = await startCluster(context, 'postgres', { ...parts, signIn: { oidc } })
  const node = await cluster.join()
  const { api } = node
  async function signIn(account: string) {
    const { headers } = await fetch(`${node.url}/api/v1/session/oidc`, { redirect: 'manual' })
    const { pathname, search } = await provider.approve(headers.get('location'), account)
    const cookie = headers.get('set-cookie').split(';')[0]
    const back = await fetch(node.url + pathname + search, { redirect: 'manual', headers: { cookie } })
    const session = back.headers.getSetCookie().find((line) => line.startsWith('__Host-turnkeep_session='))
    return apiOfBrowser(withCookie(node.url, session.split(';')[0]))
  }
  return {
    ...cluster,
    api,
    signIn,
    reload: (signIn: object, rest = {}) => node.reload(cluster.edition({ signIn, ...rest })),
    startWith: (signIn: object) =>
      startInProcess(cluster.database, configFor(cluster.model, { ...parts, signIn }), 'gateway'),
    async expireSessions() {
      for (const table of ['tokens', 'sessions'])
        await cluster.sql(`update turnkeep.${table} set expires_at = now()`)
    },
    /** Lets the schedule fall due, and gives `ran` or `ended`. */
    async fire({ id }) {
      const runs = async () =>
        (await api.ok('GET', `/schedules/${id}/runs`)).items.filter(({ status }) => status === 'completed')
          .length
      const before = await runs()
      await cluster.sql('update turnkeep.schedules set next_at = now() where id = $1', id)
      return until('the schedule has run or ended', async () => {
        if ((await runs()) > before) return 'ran'
        return (await api.ok('GET', `/schedules/${id}`)).status === 'ended' && 'ended'
      })
    },
    async fireFollowUp({ conversationId }) {
      await cluster.sql(
        `update turnkeep_queue.job set start_after = now() where data->>'name' = 'sequel' and strpos(data::text, $1) > 0`,
        conversationId,
      )
      const turns = async () => (await api.ok('GET', `/conversations/${conversationId}/turns`)).items
      const [{ id }] = await until(
        'the follow-up has a turn',
        async () => (await turns()).length === 2 && turns(),
      )
      return ended(api, { turnId: id })
    },
  }
}

const statusOf = async (browser) => (await browser.request('GET', '/me')).status
const schedule = (browser) => browser.ok('POST', '/schedules', { prompt: 'Report', every: '1d' })

describe.skipIf(!hasPostgres)('a sign-in', () => {
  test.for([
    ['the same rules', oidc],
    ['a rule that excludes the person', withoutAda],
  ])('stays ended when its provider is removed and comes back with %s', async ([, again], context) => {
    const { api, signIn, reload } = await start(context)
    const ada = await signIn('ada')
    await reload({})
    await reload({ oidc: again })
    expect(await statusOf(ada)).toBe(401)
    expect((await api.ok('GET', '/audit?what=token.revoked')).items).toMatchObject([
      { detail: { name: 'oidc:ada', because: 'config' } },
    ])
  })

  test('is ended by a gateway that starts with other rules', async (context) => {
    const { signIn, startWith } = await start(context)
    const [ada, bob] = [await signIn('ada'), await signIn('bob')]
    await (await startWith({ oidc: withoutAda })).stop()
    expect([await statusOf(ada), await statusOf(bob)]).toEqual([401, 200])
  })

  test.for([
    ['no role', withoutAda],
    ['a lesser role', { ...oidc, roles: { operator: { groups: ['support', 'platform'] } } }],
  ])('ends at once, with its streams and work, when the rules give it %s', async ([, changed], context) => {
    const { api, signIn, reload, fire } = await start(context)
    const [ada, bob] = [await signIn('ada'), await signIn('bob')]
    const [adas, bobs] = [await schedule(ada), await schedule(bob)]
    const stream = await fetch(`${api.url}/api/v1/changes`, { headers: ada.headers })
    await reload({ oidc: changed })
    expect([await statusOf(ada), await statusOf(bob)]).toEqual([401, 200])
    expect(await stream.text()).toContain('unauthorized')
    expect([await fire(adas), await fire(bobs)]).toEqual(['ended', 'ran'])
  })

  test('for the default agent outlasts a new agent at the top of the config', async (context) => {
    const { signIn, reload } = await start(context)
    const rules = { oidc: { ...oidc, roles: { user: { groups: 'support' } } } }
    await reload(rules)
    const bob = await signIn('bob')
    await reload(rules, { agents: { analyst: {}, helper: {} } })
    expect(await statusOf(bob)).toBe(200)
  })

  test('is judged by its claims even where no gateway has revoked it', async (context) => {
    const { api, signIn, sql, fire } = await start(context)
    const ada = await signIn('ada')
    const made = await schedule(ada)
    const stream = await fetch(`${api.url}/api/v1/changes`, { headers: ada.headers })
    await sql(`update turnkeep.tokens set claims = claims || '{"groups": []}'`)
    expect([await statusOf(ada), await fire(made)]).toEqual([401, 'ended'])
    expect(await stream.text()).toContain('unauthorized')
  })

  test('leaves work that outlives the session, and ends with the right to sign in', async (context) => {
    const { model, signIn, reload, expireSessions, fire, fireFollowUp } = await start(context)
    const ada = await signIn('ada')
    const followUp = () => ada.ask(plan(model, [['follow_up', { when: '1h', note: 'later' }]]))
    const [made, first, second] = [await schedule(ada), await followUp(), await followUp()]
    await expireSessions()
    expect(await statusOf(ada)).toBe(401)
    expect([await fire(made), (await fireFollowUp(first)).status]).toEqual(['ran', 'completed'])

    await reload({ oidc: withoutAda })
    const calls = model.calls.length
    expect([await fire(made), (await fireFollowUp(second)).error.code]).toEqual(['ended', 'access_ended'])
    expect(model.calls).toHaveLength(calls)
  })

  test('of 0.1.0 must be repeated, while its work goes on', async (context) => {
    const { signIn, sql, reload, expireSessions, fire } = await start(context)
    const [ada, bob] = [await signIn('ada'), await signIn('bob')]
    const [adas, bobs] = [await schedule(ada), await schedule(bob)]
    await sql('update turnkeep.tokens set claims = null')
    await reload({ oidc })
    expect([await statusOf(ada), await fire(adas)]).toEqual([401, 'ran'])
    await signIn('bob')
    await expireSessions()
    expect([await fire(adas), await fire(bobs)]).toEqual(['ran', 'ran'])
  })

  test('loses its claims when the person is erased, and never shows them', async (context) => {
    const { api, signIn, sql } = await start(context)
    const { principal } = await (await signIn('ada')).ok('GET', '/me')
    const stored = async () => JSON.stringify(await sql('select * from turnkeep.tokens'))
    expect(await stored()).toContain('the-claim-of-ada')
    expect(JSON.stringify(await api.ok('GET', '/tokens'))).not.toContain('the-claim-of-ada')
    await api.ok('POST', `/people/${principal.personId}/erase`)
    expect(await stored()).not.toContain('the-claim-of-ada')
  })
})
