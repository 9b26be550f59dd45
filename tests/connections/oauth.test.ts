import { setTimeout as sleep } from 'node:timers/promises'
import { describe, test } from 'vitest'
import { hasPostgres } from '../rig/databases.ts'
import { until } from '../rig/until.ts'
import { beginSignIn, ended, person, signIn, startScene, visit } from './scene.ts'

async function withAna(context) {
  const scene = await startScene(context)
  const { api } = await scene.join()
  return { ...scene, api, ana: await person(api, 'ana') }
}

test('two people sign in with one registration, and each call carries its own account', async (context) => {
  const { api, ana, service } = await withAna(context)
  for (const [who, account] of [
    [ana, 'ana'],
    [await person(api, 'ben'), 'ben'],
  ]) {
    const turn = await who.ask('notes_read')
    context.expect(await signIn(who, service, account)).toMatch(/^200 .*notes is connected/s)
    await ended(who, turn)
  }
  context.expect([service.calls, service.registrations]).toEqual([['ana', 'ben'], 1])
})

test('a token whose life no date can hold is stored, and used with no refresh', async (context) => {
  const { ana, service } = await withAna(context)
  service.expiresIn = 2 ** 63
  context.expect(await signIn(ana, service, 'ana')).toMatch(/^200 /)
  await ana.ask('notes_read')
  context.expect([service.calls, service.grantTypes]).toEqual([['ana'], ['authorization_code']])
})

test('a wrong state, another browser, a used link and a denied consent each get a sentence', async (context) => {
  const { expect } = context
  const { ana, service } = await withAna(context)
  const turn = await ana.ask('notes_read')
  const { path, page, cookie } = await beginSignIn(ana)
  expect(await visit(ana.url + path)).toMatch(/^404 .*has been used/s)
  const back = service.consent(page, 'ana')
  expect(await visit(back.replace('state=', 'state=x'), cookie)).toMatch(/^404 .*was not started here/s)
  expect(await visit(back)).toMatch(/^403 .*another browser/s)
  expect(await visit(`${back}&iss=https://other.example`, cookie)).toMatch(
    /^403 .*another authorisation server/s,
  )
  expect(await visit(service.consent(page, undefined), cookie)).toMatch(/^403 .*was not granted/s)
  expect([(await ended(ana, turn)).reply, service.grantTypes]).toEqual([
    expect.stringMatching(/not granted/),
    [],
  ])
})

test('an authorisation server that cannot be reached ends the wait, and the conversation goes on', async (context) => {
  const { expect } = context
  const { ana, service } = await withAna(context)
  const turn = await ana.ask('notes_read')
  expect(turn.waitingFor).toBe('connection')
  service.close()
  await expect(beginSignIn(ana)).rejects.toThrow(/could not be reached \(ECONNREFUSED\)\. The agent goes on/)
  expect((await ended(ana, turn)).reply).toMatch(/sign-in to "notes" could not begin.*ECONNREFUSED/)
})

test('more scopes are asked for when a call needs them, and the earlier ones are kept', async (context) => {
  const { ana, service } = await withAna(context)
  await signIn(ana, service, 'ana')
  const turn = await ana.ask('notes_write')
  context.expect([turn.waitingFor, (await ana.ask('notes_read')).status]).toEqual(['connection', 'completed'])
  await signIn(ana, service, 'ana')
  await ended(ana, turn)
  const { items } = await ana.ok('GET', '/connections')
  context.expect([service.calls, items.find(({ source }) => source === 'notes').scopes]).toEqual([
    ['ana', 'ana'],
    ['read', 'write'],
  ])
})

test('a token is refreshed when due or refused, is kept through an outage, and asks again once it is ended', async (context) => {
  const { expect } = context
  const { ana, service } = await withAna(context)
  service.expiresIn = 0.002
  await signIn(ana, service, 'ana')
  service.expiresIn = 3600
  await sleep(5)
  await ana.ask('notes_read')
  expect(service.grantTypes).toEqual(['authorization_code', 'refresh_token'])

  service.accessTokens.clear()
  service.beforeToken = async () => 503
  expect((await ana.ask('notes_read')).reply).toMatch(
    /^Error: No credential could be had for notes\. .* HTTP 503/,
  )
  service.beforeToken = async () => undefined
  expect((await ana.ask('notes_read')).reply).toContain('"account":"ana"')
  service.endGrants()
  expect((await ana.ask('notes_read')).waitingFor).toBe('connection')
})

test('client credentials need nobody, and get a new token once the old one is refused', async (context) => {
  const { api, service } = await withAna(context)
  await Promise.all([api.ask('billing'), api.ask('billing')])
  service.accessTokens.clear()
  await api.ask('billing')
  context.expect([service.calls.length, service.grantTypes.length]).toEqual([3, 2])
})

describe.skipIf(!hasPostgres)('on several nodes', () => {
  test('a sign-in ends on another node, and many turns share one refresh', async (context) => {
    const { service, join, sql } = await startScene(context, 'postgres')
    const [first, second] = [await join(), await join(), await join('runtime')]
    const ana = await person(first.api, 'ana')
    const { page, cookie } = await beginSignIn(ana)
    await visit(service.consent(page, 'ana').replace(first.url, second.url), cookie)
    const [token] = service.accessTokens.keys()
    context.expect(JSON.stringify(await sql('select * from turnkeep.connections'))).not.toContain(token)

    service.accessTokens.clear()
    service.beforeToken = () => sleep(300)
    await Promise.all(Array.from({ length: 12 }, () => ana.ask('notes_read')))
    context
      .expect([service.calls.length, service.grantTypes])
      .toEqual([12, ['authorization_code', 'refresh_token']])
  })

  test('a kill while a turn waits, during the sign-in, or while the code is redeemed loses no turn', async (context) => {
    const { service, spawn, join } = await startScene(context, 'postgres')
    const { api } = await join('gateway')
    const ana = await person(api, 'ana')
    const first = await spawn()
    const turn = await ana.ask('notes_read')
    const { page, cookie } = await beginSignIn({ ...ana, url: first.url })
    await first.end('SIGKILL')

    const second = await spawn()
    const back = service.consent(page, 'ana')
    service.beforeToken = () => second.end('SIGKILL').then(() => 503)
    await context.expect(visit(back.replace(first.url, second.url), cookie)).rejects.toThrow()
    service.beforeToken = async () => undefined
    context.expect(await visit(back.replace(first.url, api.url), cookie)).toMatch(/^200/)
    await join('runtime')
    context.expect([(await ended(ana, turn)).status, service.calls]).toEqual(['completed', ['ana']])
  })

  test.for(['beforeToken', 'afterToken'])(
    'a kill in a refresh (%s) loses no turn, and no credential that can be kept',
    async (moment, context) => {
      const { service, spawn, join } = await startScene(context, 'postgres')
      const ana = await person((await join('gateway')).api, 'ana')
      await signIn(ana, service, 'ana')
      const runtime = await spawn('runtime')
      service.accessTokens.clear()
      const killed = new Promise((resolve) => {
        service[moment] = () =>
          runtime
            .end('SIGKILL')
            .then(resolve)
            .then(() => 503)
      })
      const { turnId } = await ana.send('notes_read')
      await killed
      service[moment] = async () => undefined
      await join('runtime')
      if (moment === 'afterToken') {
        // The server had replaced the refresh token, and its answer died with the process.
        await until(
          'the turn asks again',
          async () => (await ana.turn({ turnId })).waitingFor === 'connection',
        )
        await signIn(ana, service, 'ana')
      }
      context.expect((await ended(ana, { id: turnId })).reply).toContain('"account":"ana"')
      context.expect(service.calls).toEqual(['ana'])
    },
  )
})
