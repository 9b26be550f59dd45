import { randomUUID } from 'node:crypto'
import { closeCodes } from '@turnkeep/contracts'
import { describe, expect, test } from 'vitest'
import { apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { linkIn, signIn, withCookie } from '../rig/cookies.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { openSocket, refusedUpgrade } from '../rig/socket.ts'

describe('a browser’s session', () => {
  const rig = useNode(eitherDatabase, { allowedOrigins: ['https://agents.example.com'] })
  const as = async (token: string | null = SERVER_TOKEN) => (await signIn(rig.api.url, { token })).browser

  test('comes from a token, as a cookie that no script and no other site gets', async () => {
    const viewer = await rig.api.as('viewer')
    const { status, setCookie, browser } = await signIn(rig.api.url, { token: viewer.token })
    expect(status).toBe(201)
    expect(setCookie).toMatch(/; Max-Age=60\d{4}; HttpOnly; SameSite=Strict$/)
    expect(setCookie).not.toContain(viewer.token)
    expect((await browser.request('GET', '/me')).body.role).toBe('viewer')
    const [entry] = (await rig.api.ok('GET', '/audit')).items
    expect(entry).toMatchObject({ what: 'session.opened', target: viewer.id, detail: { by: 'token' } })
  })

  test('is Secure and bound to its host over https', async () => {
    const origin = 'https://agents.example.com'
    const { setCookie, browser } = await signIn(rig.api.url, { token: SERVER_TOKEN }, { origin })
    expect(setCookie).toMatch(/^__Host-turnkeep_session=.*; Path=\/; HttpOnly; Secure; SameSite=Strict$/)
    expect((await browser.request('GET', '/me')).status).toBe(200)
    const fromSibling = withCookie(rig.api.url, browser.cookie.replace('__Host-', ''), origin)
    expect((await fromSibling.request('GET', '/me')).status).toBe(401)
  })

  test('comes from a link once, however many try together', async () => {
    const link = linkIn((await (await rig.api.as('operator')).ok('POST', '/sign-in-links')).path)
    expect(
      (await withCookie(rig.api.url, `turnkeep_session=${link.link}`).request('GET', '/me')).status,
    ).toBe(401)
    const tries = await Promise.all([1, 2, 3].map(() => signIn(rig.api.url, link)))
    const [won, ...lost] = tries.toSorted((a, b) => a.status - b.status)
    expect((await won.browser.request('GET', '/me')).body.role).toBe('operator')
    expect(lost.map(({ status, setCookie }) => [status, setCookie])).toEqual([
      [401, ''],
      [401, ''],
    ])
    expect(lost[0].body.detail).toContain('turnkeep console')
  })

  test('cannot renew itself, or pass for a token', async () => {
    const browser = await as()
    const secret = browser.cookie.split('=')[1]
    expect((await browser.request('POST', '/sign-in-links')).status).toBe(403)
    expect((await signIn(rig.api.url, { link: secret })).status).toBe(401)
    expect((await apiAt(rig.api.url, secret).request('GET', '/me')).status).toBe(401)
  })

  test.each([
    [{ token: 'wrong' }, 401],
    [{}, 400],
    [{ token: 'a', link: 'b' }, 400],
    [{ token: 'x'.repeat(9000) }, 413],
  ])('is refused for a bad credential (%#)', async (credential, status) => {
    expect(await signIn(rig.api.url, credential)).toMatchObject({ status, setCookie: '' })
  })

  test('loopback with no token is refused', async () => {
    const nobody = apiAt(rig.api.url, null)
    expect((await nobody.request('GET', '/me', undefined, { origin: rig.api.url })).status).toBe(401)
    expect((await refusedUpgrade({ url: rig.api.url, headers: { origin: rig.api.url } })).status).toBe(401)
  })

  test.each(['https://elsewhere.example', 'http://127.0.0.1:1', 'null'])(
    'a cookie from the unlisted Origin %s is refused',
    async (origin) => {
      const stranger = withCookie(rig.api.url, (await as()).cookie, origin)
      expect((await stranger.request('GET', '/me')).body.code).toBe('origin_not_allowed')
      expect((await stranger.request('DELETE', '/session')).body.code).toBe('origin_not_allowed')
      expect((await refusedUpgrade(stranger)).body.code).toBe('origin_not_allowed')
      expect(await signIn(rig.api.url, { token: SERVER_TOKEN }, { origin })).toMatchObject({ status: 403 })
    },
  )

  test('a viewer that claims admin is a viewer', async () => {
    const { token } = await rig.api.as('viewer')
    expect((await signIn(rig.api.url, { token, role: 'admin' })).status).toBe(400)
    const claiming = withCookie(rig.api.url, `${(await as(token)).cookie}; role=admin`)
    const socket = await openSocket(claiming, '?role=admin')
    expect((await socket.call('me.get')).result.role).toBe('viewer')
    expect((await socket.call('tokens.create', { name: 'x', role: 'admin' })).error.data.code).toBe(
      'forbidden',
    )
    socket.ws.close()
  })

  test('does nothing for a request that another page could have made', async () => {
    const browser = await as()
    const bare = { url: rig.api.url, headers: { cookie: browser.cookie } }
    const token = { name: randomUUID(), role: 'admin' }
    const answers = [
      await apiAt(rig.api.url, null).request('POST', '/tokens', token, bare.headers),
      await browser.request('POST', '/tokens', token, { 'content-type': 'text/plain' }),
      await browser.request('POST', '/tokens', token, { 'sec-fetch-site': 'same-site' }),
      await apiAt(rig.api.url, null).request('GET', '/me', undefined, {
        ...bare.headers,
        'sec-fetch-site': 'same-site',
      }),
      await refusedUpgrade(bare),
      await apiAt(rig.api.url, null).request('POST', '/session', { token: SERVER_TOKEN }),
    ]
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 403])
    expect((await browser.request('POST', '/tokens', token)).status).toBe(201)
  })

  test('ends on sign-out, with its sockets, and leaves the token’s other sessions', async () => {
    const [browser, other] = [await as(), await as()]
    const { ticket } = (await browser.request('POST', '/tickets')).body
    const sockets = [
      await openSocket(browser),
      await openSocket(apiAt(rig.api.url, null), `?ticket=${ticket}`),
    ]
    const { headers } = await browser.request('DELETE', '/session')
    expect(headers.get('set-cookie')).toMatch(/^turnkeep_session=; Max-Age=0/)
    for (const socket of sockets) expect(await socket.closed).toBe(closeCodes.unauthorized)
    expect((await browser.request('GET', '/me')).status).toBe(401)
    expect((await other.request('GET', '/me')).status).toBe(200)
  })

  test('ends when the browser signs in anew', async () => {
    const first = await as()
    await signIn(rig.api.url, { token: SERVER_TOKEN }, first.headers)
    expect((await first.request('GET', '/me')).status).toBe(401)
  })

  test('ends with its token, as do its links', async () => {
    const operator = await rig.api.as('operator', { expires: '1h' })
    const { browser, body } = await signIn(rig.api.url, { token: operator.token })
    expect(Date.parse(body.expiresAt)).toBeLessThanOrEqual(Date.now() + 3_600_000)
    const link = linkIn((await operator.ok('POST', '/sign-in-links')).path)
    const socket = await openSocket(browser)
    await rig.api.ok('DELETE', `/tokens/${operator.id}`)
    expect(await socket.closed).toBe(closeCodes.unauthorized)
    expect((await browser.request('GET', '/me')).body.detail).toContain('revoked')
    expect((await signIn(rig.api.url, link)).status).toBe(401)
  })
})

test('a session works on every gateway, until it expires', async (context) => {
  const cluster = await startCluster(context)
  const [first, second] = [await cluster.join('gateway'), await cluster.join('gateway')]
  const { browser } = await signIn(first.url, linkIn(await second.signInLink()))
  const link = linkIn(await first.signInLink())
  await first.stop()
  const moved = withCookie(second.url, browser.cookie)
  const socket = await openSocket(moved)
  expect(JSON.stringify(await cluster.sql('select * from turnkeep.sessions'))).not.toContain(link.link)

  await cluster.sql('update turnkeep.sessions set expires_at = now()')
  expect(await socket.closed).toBe(closeCodes.unauthorized)
  expect((await moved.request('GET', '/me')).status).toBe(401)
  expect((await signIn(second.url, link)).status).toBe(401)
})
