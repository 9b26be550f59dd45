/** A real PostgreSQL with TLS from a private authority. Where psql has the same parameters, it must agree. */
import { execFile } from 'node:child_process'
import { appendFileSync, chownSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { examineDatabase } from '@turnkeep/db'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { postgresEngine } from '../../db/src/postgres/engine.ts'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newPostgres, scratchFolder } from '../rig/databases.ts'
import { makeCertificate } from '../rig/forward-proxy.ts'
import { startModelServer } from '../rig/model-server.ts'
import { pgbouncer, startPgBouncer } from '../rig/pgbouncer.ts'
import { freePort } from '../rig/ports.ts'
import { postgresClient, runSql, startPostgres, unprivileged } from '../rig/postgres.ts'
import { spawnNode } from '../rig/processes.ts'

const PASSWORD = 'p#ss?w&rd+é'
const USES_TLS = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()'
const RULES = `local all all trust
host all postgres 127.0.0.1/32 trust
hostssl all secure 127.0.0.1/32 scram-sha-256
hostnossl all plain 127.0.0.1/32 scram-sha-256
host all either,limited 127.0.0.1/32 scram-sha-256
host all clear 127.0.0.1/32 password
host all trusted 127.0.0.1/32 trust
hostssl all server 127.0.0.1/32 cert
`

describe.skipIf(!hasPostgres)('a database URL', () => {
  const [own, other] = [makeCertificate(['DNS:localhost']), makeCertificate(['DNS:localhost'])]
  let server: Awaited<ReturnType<typeof startPostgres>>
  let port = ''
  beforeAll(async () => {
    vi.stubEnv('HOME', scratchFolder())
    server = await startPostgres()
    port = new URL(server.adminUrl).port
    for (const user of ['secure', 'plain', 'either', 'clear', 'trusted', 'server', 'limited', 'unlisted'])
      await runSql(server.adminUrl, `create role ${user} login password '${PASSWORD}' in role turnkeep`)
    await runSql(server.adminUrl, 'create database app owner turnkeep')
    await server.crash()
    const [data, { uid, gid }] = [join(server.folder, 'data'), unprivileged()]
    const authority = readFileSync(own.authority)
    const files = {
      'server.crt': own.cert,
      'server.key': own.key,
      'root.crt': authority,
      'pg_hba.conf': RULES,
    }
    for (const [name, content] of Object.entries(files)) {
      writeFileSync(join(data, name), content, { mode: 0o600 })
      if (uid !== undefined) chownSync(join(data, name), uid, gid)
    }
    appendFileSync(join(data, 'postgresql.conf'), `ssl = on\nssl_ca_file = 'root.crt'\n`)
    await server.start()
  })
  afterAll(() => server.remove())

  const urlOf = (user: string, query = '', host = 'localhost') =>
    `postgres://${user}:${PASSWORD}@${host}:${port}/app?${query}`
      .replaceAll('OWN', dirname(own.authority))
      .replace('OTHER', dirname(other.authority))
  const psql = (url: string) =>
    promisify(execFile)(postgresClient('psql'), ['-XAtw', '-c', USES_TLS, url]).then(
      ({ stdout }) => stdout.trim() === 't',
      () => 'refused',
    )

  /** The pool is asked first, so it has to find its way with no session's help. */
  async function usesTls(url: string) {
    const engine = postgresEngine(url)
    onTestFinished(engine.close)
    const connection = await engine.connect()
    const session = await engine.openSession({ deadlineMs: 30_000 })
    const [pooled, direct] = await Promise.all([connection.query(USES_TLS), session.query(USES_TLS)])
    connection.release()
    await session.close()
    expect(pooled.rows).toEqual(direct.rows)
    return pooled.rows[0].ssl
  }

  test.each([
    ['secure', '', true],
    ['plain', '', false],
    ['either', 'sslmode=disable', false],
    ['either', 'sslmode=allow', false],
    ['secure', 'sslmode=allow', true],
    ['either', 'sslmode=prefer', true],
    ['secure', 'sslmode=require', true],
    ['secure', 'sslmode=require&channel_binding=require', true],
    ['secure', 'sslmode=verify-ca&sslrootcert=OWN/authority.pem&host=127.0.0.1', true],
    ['secure', 'sslmode=verify-full&sslrootcert=OWN/authority.pem', true],
    ['secure', 'sslmode=verify-full&sslrootcert=OWN/authority.pem&hostaddr=127.0.0.1', true],
    ['server', 'sslmode=require&sslcert=OWN/server.pem&sslkey=OWN/server.key', true],
  ])('works for %s with "%s", as in psql', async (user, query, hasTls) => {
    expect([await usesTls(urlOf(user, query)), await psql(urlOf(user, query))]).toEqual([hasTls, hasTls])
  })

  test.each([
    ['secure', 'sslmode=disable', 'only over TLS, so set sslmode=require'],
    ['secure', 'sslmode=verify-full', 'add sslrootcert=FILE'],
    ['secure', 'sslmode=verify-ca', 'add sslrootcert=FILE'],
    ['either', 'sslmode=require&sslrootcert=OTHER/authority.pem', 'not trusted here'],
    [
      'secure',
      'sslmode=verify-full&sslrootcert=OWN/authority.pem&host=127.0.0.1',
      'a host name that its certificate has',
    ],
    ['secure', 'sslmode=verify-full&sslrootcert=OWN/gone.pem', 'gone.pem, cannot be read (ENOENT)'],
    ['secure', 'sslmode=verify-full&sslrootcert=OWN/server.key', 'holds no certificate'],
    ['secure', 'password=wrong', 'check the user and password'],
    ['plain', 'password=wrong', 'check the user and password'],
    ['secure', 'password=', 'the server wants a password'],
    ['unlisted', '', 'allow this machine, user and database in pg_hba.conf'],
    ['server', '', 'give sslcert and sslkey'],
    ['clear', 'channel_binding=require', 'needs TLS and a SCRAM password'],
    ['trusted', 'channel_binding=require', 'needs TLS and a SCRAM password'],
    ['either', 'channel_binding=require&sslmode=disable', 'needs TLS and a SCRAM password'],
  ])('is refused for %s with "%s", as in psql, and the fix is named', async (user, query, fix) => {
    const error = await examineDatabase(urlOf(user, query)).catch((error) => error)
    expect([error.name, error.message]).toEqual(['SetupError', expect.stringContaining(fix)])
    expect(error.message).not.toContain(PASSWORD)
    expect(await psql(urlOf(user, query))).toBe('refused')
  })

  test('with sslrootcert=system, the system’s authorities decide', async () => {
    await expect(examineDatabase(urlOf('either', 'sslrootcert=system'))).rejects.toThrow('not trusted here')
    vi.stubEnv('SSL_CERT_FILE', own.authority)
    expect(await usesTls(urlOf('either', 'sslrootcert=system'))).toBe(true)
  })

  test('may name a socket, or be pairs of keys and values', async () => {
    for (const [url, hasTls] of [
      [`postgres://secure@/app?host=${server.folder}&port=${port}&sslmode=require`, false],
      [`postgres://secure@${encodeURIComponent(server.folder)}:${port}/app`, false],
      [`host=localhost port=${port} user=secure password='${PASSWORD}' dbname=app`, true],
    ] as const)
      expect([await usesTls(url), await psql(url)]).toEqual([hasTls, hasTls])
  })

  test('with several hosts, those that are down or read-only are passed over', async () => {
    const url = urlOf('secure', '', `127.0.0.1:${await freePort()},127.0.0.1`)
    expect([await usesTls(url), await psql(url)]).toEqual([true, true])

    const writable = new URL((await newPostgres()).url)
    const name = writable.pathname.slice(1)
    await runSql(server.adminUrl, `create database ${name}`)
    await runSql(server.adminUrl, `alter database ${name} set default_transaction_read_only = on`)
    const hosts = (second: string) =>
      `postgres://turnkeep@${encodeURIComponent(server.folder)}:${port},${second}/${name}`
    await expect(examineDatabase(hosts(writable.host))).resolves.toMatchObject({ schema: { stored: 0 } })
    await expect(examineDatabase(hosts(`127.0.0.1:${await freePort()}`))).rejects.toThrow(
      'connect to the primary',
    )
  })

  test('that demands TLS of a server without it says so', async () => {
    await expect(examineDatabase(`${(await newPostgres()).url}?sslmode=require`)).rejects.toThrow(
      'turn on ssl',
    )
  })

  /** Eight borrowers at once, each of whom keeps a connection for a moment. Gives how many connections they had. */
  async function crowd(url: string, poolSize?: number) {
    const warnings: string[] = []
    const engine = postgresEngine(url, { poolSize, onWarning: ({ message }) => warnings.push(message) })
    const backends = await Promise.all(
      Array.from({ length: 8 }, async () => {
        const { query, release } = await engine.connect()
        return (await query('select pg_backend_pid() as pid, pg_sleep(0.2)').finally(release)).rows[0].pid
      }),
    ).finally(engine.close)
    return { connections: new Set(backends).size, warnings }
  }

  test('the pool keeps to its size', async () => {
    expect(await crowd(urlOf('trusted'), 2)).toEqual({ connections: 2, warnings: [] })
  })

  test('a pooler with too little room slows work down, and the log says why', async ({ skip }) => {
    skip(!pgbouncer, 'PgBouncer is not installed')
    const pooler = await startPgBouncer((await newPostgres()).url, 'session', 2)
    onTestFinished(pooler.close)
    expect(await crowd(pooler.url)).toEqual({
      connections: 2,
      warnings: [expect.stringContaining('only 2 of the 10')],
    })
  })

  test('a server with too few connections is explained at the start, and afterwards fails no turn', async () => {
    await runSql(server.adminUrl, 'alter role limited connection limit 1')
    await expect(examineDatabase(urlOf('limited'))).rejects.toThrow(
      /too many connections.*needs two connections/,
    )

    await runSql(server.adminUrl, 'alter role limited connection limit 4')
    const model = await startModelServer()
    onTestFinished(model.close)
    const env = { TURNKEEP_DATABASE_POOL_SIZE: '7' }
    const { api, output } = await spawnNode({ url: urlOf('limited') }, configFor(model), { env })
    const texts = Array.from({ length: 20 }, (_, index) => `hello ${index}`)
    const turns = await Promise.all(texts.map((text) => api.ask(text)))
    expect(turns.map(({ reply }) => reply)).toEqual(texts.map((text) => `re: ${text}`))
    await vi.waitFor(() =>
      expect(output.stdout).toMatch(/only \d of the 7 connections.*--database-pool-size/),
    )
  })
})
