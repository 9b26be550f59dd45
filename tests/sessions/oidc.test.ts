import { Config } from '@turnkeep/contracts'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { withCookie } from '../rig/cookies.ts'
import { newDatabase } from '../rig/databases.ts'
import { startIdentityProvider } from '../rig/identity-provider.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'

/** The tests stand in for the proxy at this address. */
const publicUrl = 'https://agents.example.com'
const verified = (email: string) => ({ email, email_verified: true })
const accounts: Record<string, object> = {
  ada: { groups: ['support', 'platform'] },
  bob: { groups: ['support'] },
  cy: { realm: { roles: ['audit'] }, groups: ['staff'] },
  dee: verified('dee@example.com'),
  half: { realm: { roles: ['audit'] } },
  typed: { email: 'eve@example.com', email_verified: false },
  outsider: verified('eve@example.com.example.net'),
  mover: { groups: ['platform'] },
}
const provider = await startIdentityProvider(publicUrl, accounts)
afterAll(provider.close)
const oidc = {
  ...provider.config,
  roles: {
    admin: { groups: 'platform' },
    operator: [{ groups: ['support', 'sales'] }],
    viewer: { 'realm.roles': 'audit', groups: 'staff' },
    user: { email: '*@example.com' },
  },
}

describe('signing in with OIDC', () => {
  const rig = useNode('postgres', { agents: { helper: {}, other: {} }, publicUrl, signIn: { oidc } })
  const visit = (path: string, cookie = '') =>
    fetch(rig.api.url + path, { redirect: 'manual', headers: { cookie } })

  async function leave(next = '/inbox') {
    const { headers } = await visit(`/api/v1/session/oidc?${new URLSearchParams({ next })}`)
    return { to: headers.get('location') ?? '', cookie: headers.get('set-cookie')?.split(';')[0] }
  }

  async function comeBack({ pathname, search }: URL, cookie?: string) {
    const { headers } = await visit(pathname + search, cookie)
    const session = headers.getSetCookie().find((line) => line.startsWith('__Host-turnkeep_session='))
    const browser = withCookie(rig.api.url, session?.split(';')[0] ?? '')
    return { to: headers.get('location'), session, browser, me: (await browser.request('GET', '/me')).body }
  }

  async function signIn(account: string, next?: string) {
    const { to, cookie } = await leave(next)
    return comeBack(await provider.approve(to, account), cookie)
  }

  test('says when the provider is away, and works once it is back', async () => {
    provider.state.isDown = true
    expect((await leave()).to).toBe('/sign-in?error=unreachable')
    provider.state.isDown = false
    expect((await signIn('ada')).to).toBe('/inbox')
  })

  test.each([
    ['ada', 'admin'],
    ['bob', 'operator'],
    ['cy', 'viewer'],
    ['dee', 'user'],
  ])('gives %s the strongest role that fits, %s', async (user, role) => {
    const { me, session } = await signIn(user)
    expect(me.principal).toMatchObject({ kind: 'person', issuer: oidc.issuer, user, role })
    expect(session).toMatch(/Max-Age=43\d{3}; Path=\/; HttpOnly; Secure; SameSite=Strict/)
  })

  test.each(['half', 'typed', 'outsider'])('refuses %s, whom no rule fits', async (account) => {
    expect(await signIn(account)).toMatchObject({ to: '/sign-in?error=no_role', session: undefined })
    expect(JSON.stringify(await rig.api.ok('GET', '/people'))).not.toContain(account)
  })

  test('keeps a user to the first agent, and to one token and their conversations across sign-ins', async () => {
    const first = (await signIn('dee')).browser
    const sent = await first.request('POST', '/messages', { text: 'hello', thread: 'a' })
    expect(
      (await first.request('POST', '/messages', { text: 'hi', thread: 'a', agent: 'other' })).status,
    ).toBe(404)
    const second = (await signIn('dee')).browser
    expect((await second.request('GET', `/conversations/${sent.body.conversationId}`)).status).toBe(200)
    const { items } = await rig.api.ok('GET', '/tokens')
    expect(items.filter(({ name }: { name: string }) => name === 'oidc:dee')).toHaveLength(1)
  })

  test('ends earlier sessions when the claims give less, but not when they give more', async () => {
    const asAdmin = (await signIn('mover')).browser
    accounts.mover = { groups: ['sales'] }
    const asOperator = (await signIn('mover')).browser
    expect((await asAdmin.request('GET', '/me')).status).toBe(401)
    accounts.mover = { groups: ['platform'] }
    expect((await signIn('mover')).me.role).toBe('admin')
    expect((await asOperator.request('GET', '/me')).body.role).toBe('operator')
    accounts.mover = {}
    await signIn('mover')
    expect((await asOperator.request('GET', '/me')).status).toBe(401)
  })

  test('takes an answer only in the browser that asked, and only once', async () => {
    const [mine, another] = [await leave(), await leave()]
    const back = await provider.approve(mine.to, 'ada')
    for (const cookie of [undefined, another.cookie])
      expect(await comeBack(back, cookie)).toMatchObject({ to: '/sign-in?error=expired', session: undefined })
    expect((await comeBack(back, mine.cookie)).me.role).toBe('admin')
    expect(await comeBack(back, mine.cookie)).toMatchObject({
      to: '/sign-in?error=invalid',
      session: undefined,
    })
  })

  test.each(['nonce', 'code_challenge'])('refuses a code that was given for another %s', async (name) => {
    const [mine, another] = [await leave(), await leave()]
    const url = new URL(mine.to)
    url.searchParams.set(name, new URL(another.to).searchParams.get(name) ?? '')
    const answer = await comeBack(await provider.approve(url.href, 'ada'), mine.cookie)
    expect(answer).toMatchObject({ to: '/sign-in?error=invalid', session: undefined })
    expect(rig.logs.join('')).not.toContain(oidc.clientSecret)
  })

  test('says when the provider refuses', async () => {
    expect((await signIn('nobody')).to).toBe('/sign-in?error=refused')
  })

  test.each([
    'https://example.net/',
    '//example.net',
    '/\\example.net',
    '/\t/example.net',
    '/a/../api/v1/me',
  ])('does not send the browser on to %j', async (next) => expect((await signIn('ada', next)).to).toBe('/'))
})

test('a reload adds the provider, changes its roles, and takes it away with its sessions and their work', async () => {
  const configWith = (signIn: object) => configFor({ baseUrl: 'http://127.0.0.1:1' }, { publicUrl, signIn })
  const node = await startInProcess(await newDatabase('postgres'), configWith({}))
  onTestFinished(node.stop)
  const origin = { folder: process.cwd(), privatePaths: [], variables: {} }
  const reload = (signIn: object) => node.reload(() => ({ config: Config.parse(configWith(signIn)), origin }))
  const leave = () => fetch(`${node.url}/api/v1/session/oidc`, { redirect: 'manual' })
  let browser: ReturnType<typeof withCookie>
  async function bobEndsAt() {
    const { headers } = await leave()
    const { pathname, search } = await provider.approve(headers.get('location'), 'bob')
    const cookie = headers.get('set-cookie').split(';')[0]
    const back = await fetch(node.url + pathname + search, { redirect: 'manual', headers: { cookie } })
    const session = back.headers.getSetCookie().find((line) => line.startsWith('__Host-turnkeep_session='))
    if (session) browser = withCookie(node.url, session.split(';')[0])
    return back.headers.get('location')
  }
  await reload({ oidc })
  expect(await bobEndsAt()).toBe('/')
  await reload({ oidc: { ...oidc, roles: { admin: oidc.roles.admin } } })
  expect(await bobEndsAt()).toBe('/sign-in?error=no_role')
  await reload({ oidc })
  await bobEndsAt()
  const stream = await fetch(`${node.url}/api/v1/changes`, { headers: browser.headers })
  const { body: schedule } = await browser.request('POST', '/schedules', { prompt: 'Report', every: '1d' })
  await reload({})
  expect((await browser.request('GET', '/me')).status).toBe(401)
  expect((await node.api.ok('POST', `/schedules/${schedule.id}/runs`)).status).toBe('cancelled')
  expect(await stream.text()).toContain('unauthorized')
  expect([(await leave()).status, await node.api.ok('GET', '/session')]).toEqual([404, { oidc: null }])
})

test.each([
  [{ signIn: { oidc } }, 'Set publicUrl too'],
  [{ publicUrl, signIn: { oidc: { ...oidc, roles: {} } } }, 'Give a role'],
  [{ publicUrl, signIn: { oidc: { ...oidc, roles: { admin: {} } } } }, 'Name a claim'],
  [{ publicUrl, signIn: { oidc: { ...oidc, issuer: 'http://localhost.example.com' } } }, 'must be https'],
  [{ publicUrl, signIn: { oidc: { ...oidc, userAgents: 'helpr' } } }, 'no agent helpr'],
])('a config that could not work, or would let anyone in, is refused (%#)', (parts, message) => {
  expect(Config.safeParse(configFor({ baseUrl: 'http://127.0.0.1:1' }, parts)).error?.message).toContain(
    message,
  )
})
