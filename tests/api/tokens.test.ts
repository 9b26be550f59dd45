import pg from 'pg'
import { describe, expect, onTestFinished, test } from 'vitest'
import { type Api, apiAt, SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { openSocket, refusedUpgrade } from '../rig/socket.ts'
import { openStream } from '../rig/stream.ts'

const agents = { helper: {}, second: {}, abroad: { workspace: 'away' } }
const statusOf = async (api: Api) => (await api.request('GET', '/me')).status

/** Opens a socket and a stream, and gives the check that both are closed for the token's sake. */
async function holdOpen(api: Api) {
  const { conversationId } = await api.send('hi')
  const [socket, stream] = [await openSocket(api), await openStream(api, conversationId)]
  return async () => {
    expect([await socket.closed, await stream.closed]).toEqual([4401, true])
    expect(stream.problems()).toMatchObject([{ code: 'unauthorized' }])
    expect([await statusOf(api), (await refusedUpgrade(api)).status]).toEqual([401, 401])
  }
}

onBothDatabases('a token', (kind) => {
  const rig = useNode(kind, { agents })

  test('is needed on loopback too, whatever the request says of its address', async () => {
    const claims = [
      {},
      { 'x-forwarded-for': '127.0.0.1' },
      { origin: rig.api.url },
      { authorization: 'Bearer ' },
      { authorization: `Basic ${SERVER_TOKEN}` },
      { authorization: `Bearer ${SERVER_TOKEN}x` },
    ]
    const nobody = apiAt(rig.api.url, null)
    for (const headers of claims) {
      const answer = await nobody.request('GET', '/me', undefined, headers)
      expect([answer.status, answer.headers.get('www-authenticate')]).toEqual([401, 'Bearer'])
      expect((await refusedUpgrade({ url: nobody.url, headers })).status).toBe(401)
    }
    for (const path of ['/healthz', '/readyz']) expect((await fetch(nobody.url + path)).status).toBe(200)
  })

  test('never reaches further than the one that minted it', async () => {
    const app = await rig.api.as('app', { agents: ['second'] })
    const admin = await rig.api.as('admin', { agents: ['second'] })
    const user = { role: 'user', user: 'ada' }
    const refused: [Api, object, number][] = [
      [app, { role: 'admin' }, 403],
      [app, { role: 'app' }, 403],
      [app, { ...user, issuer: 'another' }, 403],
      [app, { ...user, agents: ['second', 'helper'] }, 404],
      [app, { ...user, expires: '31d' }, 400],
      [app, { role: 'user' }, 400],
      [admin, { role: 'admin', agents: ['abroad'] }, 404],
      [admin, { role: 'app', name: 'server' }, 400],
      [rig.api, { role: 'app', agents: ['helper', 'abroad'] }, 404],
    ]
    for (const [api, fields, status] of refused) {
      expect(
        (await api.request('POST', '/tokens', { name: 'n', ...fields })).status,
        JSON.stringify(fields),
      ).toBe(status)
    }
    const mint = (api: Api, fields: object) => api.ok('POST', '/tokens', { name: 'n', ...fields })
    expect(await mint(admin, { role: 'admin' })).toMatchObject({ agents: ['second'] })
    expect(await mint(app, user)).toMatchObject({ agents: ['second'], expiresAt: expect.any(String) })
    expect(await mint(rig.api, user)).toMatchObject({ agents: ['helper'], expiresAt: null })
  })

  test('of an app lists and revokes only those of its own users', async () => {
    const [app, rival] = [await rig.api.as('app'), await rig.api.as('app')]
    const [own, others] = [await app.as('user', { user: 'ada' }), await rival.as('user', { user: 'ada' })]
    expect((await app.ok('GET', '/tokens')).items).toMatchObject([{ id: own.id }])
    for (const { id } of [others, rival])
      expect((await app.request('DELETE', `/tokens/${id}`)).status).toBe(404)
  })

  test('takes its life as a duration, seconds or a time, and nothing else', async () => {
    const mint = (expires: unknown) => rig.api.request('POST', '/tokens', { name: 'n', role: 'app', expires })
    for (const expires of ['1h', '60m', 3600, new Date(Date.now() + 3_600_000).toISOString()]) {
      const { createdAt, expiresAt } = (await mint(expires)).body
      expect(Math.round((Date.parse(expiresAt) - Date.parse(createdAt)) / 600_000)).toBe(6)
    }
    for (const expires of ['soon', '1h 30x', '2001-01-01', '2999-01-01T00:00', 0, -5, 1e30, '']) {
      expect((await mint(expires)).body.detail).toMatch(/^expires: /)
    }
  })

  test('closes its sockets, streams and waits when it is revoked, and those of the users that it minted', async () => {
    const app = await rig.api.as('app')
    const bystander = await openSocket(await rig.api.as('app'))
    const checks = [await holdOpen(app), await holdOpen(await app.as('user', { user: 'ada' }))]
    const held = rig.model.hold('wait for me')
    const wait = app.request('GET', `/turns/${(await app.send('wait for me')).turnId}?wait=60`)
    const call = await held.next()
    await rig.api.ok('DELETE', `/tokens/${app.id}`)
    for (const check of checks) await check()
    expect((await wait).status).toBe(401)
    expect(await bystander.call('me.get')).toHaveProperty('result')
    call.reply()
  })

  test('gives a ticket that opens one socket, as that token, while it stands', async () => {
    const viewer = await rig.api.as('viewer')
    const nobody = apiAt(rig.api.url, null)
    const newTicket = async () => (await viewer.ok('POST', '/tickets')).ticket
    const [ticket, spare] = [await newTicket(), await newTicket()]
    expect(await statusOf(apiAt(rig.api.url, ticket))).toBe(401)
    expect((await refusedUpgrade(nobody, `?ticket=${viewer.token}`)).status).toBe(401)

    const tries = await Promise.allSettled([1, 2, 3, 4].map(() => openSocket(nobody, `?ticket=${ticket}`)))
    const opened = tries.filter((each) => each.status === 'fulfilled').map((each) => each.value)
    expect(opened).toHaveLength(1)
    expect((await opened[0].call('me.get')).result.role).toBe('viewer')

    await rig.api.ok('DELETE', `/tokens/${viewer.id}`)
    expect(await opened[0].closed).toBe(4401)
    expect((await refusedUpgrade(nobody, `?ticket=${spare}`)).status).toBe(401)
  })
})

describe.skipIf(!hasPostgres)('a token in a shared database', () => {
  const rig = useNode('postgres')

  async function sql(text: string, ...values: unknown[]) {
    const client = new pg.Client((rig.database as { url: string }).url)
    await client.connect()
    return (await client.query(text, values).finally(() => client.end())).rows
  }

  test('is stored as a hash, as is a ticket', async () => {
    const app = await rig.api.as('app')
    const { ticket } = await app.ok('POST', '/tickets')
    const tables = await Promise.all(
      ['tokens', 'tickets', 'audit'].map((name) => sql(`table turnkeep.${name}`)),
    )
    for (const rows of tables.map((table) => JSON.stringify(table))) {
      expect(rows).toContain(app.id)
      for (const secret of [app.token, ticket]) expect(rows).not.toContain(secret.slice(3, 23))
    }
  })

  test('closes what it holds open when it expires, and a ticket expires too', async () => {
    const app = await rig.api.as('app', { expires: '1h' })
    const check = await holdOpen(app)
    const { ticket } = await rig.api.ok('POST', '/tickets')
    await sql("update turnkeep.tokens set expires_at = expires_at - interval '61 min' where id = $1", app.id)
    await sql("update turnkeep.tickets set expires_at = expires_at - interval '31 s'")
    await check()
    expect((await app.request('GET', '/me')).body.detail).toMatch(/has expired/)
    expect((await refusedUpgrade(apiAt(app.url, null), `?ticket=${ticket}`)).status).toBe(401)
  })

  test('loses its sockets and streams on another gateway', async () => {
    const other = await startInProcess(rig.database, configFor(rig.model), 'gateway')
    onTestFinished(other.stop)
    const app = await rig.api.as('app')
    const check = await holdOpen(apiAt(other.url, app.token))
    await rig.api.ok('DELETE', `/tokens/${app.id}`)
    await check()
  })
})

describe('a gateway’s guards', () => {
  const allowed = 'https://app.example.com'
  const rig = useNode(eitherDatabase, { allowedOrigins: [allowed], limits: { requestsPerMinute: 5 } })
  const from = (origin: string) => ({ url: rig.api.url, headers: { ...rig.api.headers, origin } })

  test('let listed origins and its own pages call, and read refusals too', async () => {
    for (const origin of [allowed, rig.api.url]) {
      for (const path of ['/me', '/nowhere']) {
        const { headers } = await rig.api.request('GET', path, undefined, { origin })
        expect(headers.get('access-control-allow-origin')).toBe(origin)
      }
      expect(await (await openSocket(from(origin))).call('me.get')).toHaveProperty('result')
    }
    const stream = await openStream(from(allowed), (await rig.api.send('hi')).conversationId)
    expect(stream.response.headers.get('access-control-allow-origin')).toBe(allowed)

    const preflight = await fetch(`${rig.api.url}/v1/chat/completions`, {
      method: 'OPTIONS',
      headers: { origin: allowed, 'access-control-request-headers': 'authorization, turnkeep-thread' },
    })
    expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([
      204,
      'authorization, turnkeep-thread',
    ])
  })

  test.each([
    `${allowed}.other.test`,
    'http://app.example.com',
    `${allowed}:8443`,
    'null',
    'http://127.0.0.1',
  ])('refuse the origin %s, though it has a token', async (origin) => {
    for (const method of ['OPTIONS', 'POST']) {
      const { body, headers } = await rig.api.request(method, '/tickets', undefined, { origin })
      expect([body.code, headers.get('access-control-allow-origin')]).toEqual(['origin_not_allowed', null])
    }
    expect(await refusedUpgrade(from(origin))).toMatchObject({ status: 403 })
  })

  test('limit each token’s rate over HTTP and WebSocket together, but not the server’s own', async () => {
    const [busy, quiet] = [await rig.api.as('app'), await rig.api.as('app')]
    const socket = await openSocket(busy)
    for (const _ of [1, 2, 3, 4]) expect(await statusOf(busy)).toBe(200)
    const { status, headers } = await busy.request('GET', '/me')
    expect(status).toBe(429)
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(0)
    expect((await socket.call('me.get')).error.data.code).toBe('rate_limited')
    expect((await refusedUpgrade(busy)).status).toBe(429)
    expect(await statusOf(quiet)).toBe(200)
    for (let i = 0; i < 10; i++) expect(await statusOf(rig.api)).toBe(200)
  })

  test('give a person one allowance for all their tokens', async () => {
    const [phone, laptop] = [
      await rig.api.as('user', { user: 'ada' }),
      await rig.api.as('user', { user: 'ada' }),
    ]
    for (let i = 0; i < 5; i++) expect(await statusOf(phone)).toBe(200)
    expect(await statusOf(laptop)).toBe(429)
  })
})
