import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gunzipSync, gzipSync } from 'node:zlib'
import { openDatabase } from '@turnkeep/db'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { dump } from '../../db/src/backup/dump.ts'
import { encode } from '../../db/src/backup/format.ts'
import { lockSchema, migrateTo, SCHEMA_VERSION } from '../../db/src/migrate.ts'
import { postgresEngine } from '../../db/src/postgres/engine.ts'
import { createQueue } from '../../db/src/queue.ts'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres, newEmbedded, newPostgres, onBothDatabases, scratchFolder } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'
import { bytesOf, download, fileWith, restore, tablesIn } from './backups.ts'

const AWKWARD = 'line\nbreak "quoted" \\N \\\\ \t 🙂 \u2028 null \'; drop table events; --'
const file = (bytes: number) => ({
  name: 'a.bin',
  mediaType: 'application/octet-stream',
  data: randomBytes(bytes).toString('base64'),
})
const tablesOf = (url: string) => runSql(url, `select from pg_tables where schemaname = 'turnkeep'`)

onBothDatabases('a backup', (kind) => {
  const rig = useNode(kind, { agents: { helper: { tools: { allow: ['follow_up'] } } } })

  test.skipIf(!hasPostgres)('comes out of the other database the same, row for row', async () => {
    await rig.api.ask(AWKWARD, {
      user: 'ada',
      context: { big: 1e300, deep: [null] },
      attachments: [file(5000)],
    })
    await rig.api.ask(plan(rig.model, [['follow_up', { when: '200d', note: AWKWARD }]]))
    await rig.api.ok('POST', '/agents/helper/memories', { text: AWKWARD })
    await (await rig.api.as('app')).as('user', { user: 'bo' })
    const bytes = await bytesOf(rig.api)
    const target = await (kind === 'postgres' ? newEmbedded() : newPostgres())
    await restore(fileWith(bytes), target, false)

    const database = await openDatabase(target, expect.unreachable)
    const [before, after] = [tablesIn(bytes), tablesIn(await buffer(database.backup()))]
    await database.close()
    expect(after).toEqual(before)
    expect(before['turnkeep_queue.job']).toHaveLength(1)

    const { api } = await (await startCluster({ onTestFinished }, target)).join()
    await api.ok('POST', '/agents/helper/memories', { text: 'Numbers go on where they were.' })
    expect((await api.ask('not held')).status).toBe('completed')
  })

  test('is of one moment, and holds nobody up while its reader dawdles', async () => {
    for (let count = 0; count < 3; count++) await rig.api.ask('large', { attachments: [file(6_000_000)] })
    const response = await download(rig.api)
    const reader = response.body.getReader()
    const chunks = [(await reader.read()).value]
    expect((await rig.api.ask('came later')).status).toBe('completed')
    expect(rig.logs.at(-1)).not.toContain('A backup was taken')
    for (let next = await reader.read(); !next.done; next = await reader.read()) chunks.push(next.value)
    const tables = tablesIn(Buffer.concat(chunks))
    expect(tables['turnkeep.artifacts'].length).toBeGreaterThanOrEqual(3)
    expect(tables['turnkeep.events'].join()).not.toContain('came later')
  })

  test('lets go of its snapshot when its reader leaves', async () => {
    const brokenOff = () => rig.logs.filter((line) => line.includes('A backup broke off')).length
    for (let count = 1; count <= 3; count++) {
      await (await download(rig.api)).body.cancel()
      await until('the server has noticed', () => brokenOff() === count)
    }
    if ('url' in rig.database) {
      const open = `select from pg_stat_activity where datname = current_database() and query like 'fetch %'`
      await until('no snapshot is open', async () => (await runSql(rig.database.url, open)).length === 0)
    }
    expect((await rig.api.ask('still there')).status).toBe('completed')
  })

  test('is for the server’s own token alone', async () => {
    for (const role of ['admin', 'operator', 'viewer'])
      expect((await download(await rig.api.as(role))).status).toBe(403)
    expect((await download({ ...rig.api, headers: {} })).status).toBe(401)
  })
})

describe.skipIf(!hasPostgres)('a file', () => {
  const rig = useNode('postgres')
  let whole: Buffer
  beforeAll(async () => {
    await rig.api.ask('hello', { attachments: [file(20_000)] })
    whole = await bytesOf(rig.api)
  })
  const edited = (edit: (text: string) => string) => gzipSync(edit(gunzipSync(whole).toString()))
  /** With a checksum that fits. */
  const resealed = (edit: (text: string) => string) =>
    buffer(
      encode(
        (async function* () {
          yield edit(gunzipSync(whole).toString().replace(/.*\n$/, ''))
        })(),
      ),
    )

  test('that is damaged or cut off is refused before a data folder is even made', async () => {
    const flipped = (at: number) => whole.map((byte, index) => (index === at ? byte ^ 4 : byte))
    const places = [0, 12, 300, whole.length >> 1, whole.length - 30, whole.length - 6, whole.length - 1]
    const bad = [
      ...places.flatMap((at) => [whole.subarray(0, at), flipped(at)]),
      edited((text) => text.replace('hello', 'jello')),
      edited((text) => text.replace(/.*\n$/, '')),
      edited((text) => text.replace(/\n.*\n/, '\n')),
      Buffer.concat([whole, whole]),
      Buffer.from('providers: {}\n'),
      gzipSync('null\n'),
    ]
    const dataDir = join(scratchFolder(), 'new')
    for (const bytes of bad) {
      const refusal = { name: 'SetupError', message: expect.stringContaining('damaged') }
      await expect(restore(fileWith(bytes), { dataDir })).rejects.toMatchObject(refusal)
    }
    expect(await run(['restore', 'absent', '--data-dir', dataDir])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^Cannot read absent/),
    })
    expect(existsSync(dataDir)).toBe(false)
  })

  test('from a newer Turnkeep is refused', async () => {
    const target = await newPostgres()
    for (const key of ['schema', 'version']) {
      const bytes = await resealed((text) => text.replace(new RegExp(`"${key}":\\d+`), `"${key}":9000`))
      await expect(restore(fileWith(bytes), target)).rejects.toThrow(/9000, which is newer/)
    }
  })

  test('is not restored into a database that has anything in it', async () => {
    const before = await runSql(rig.database.url, 'select * from turnkeep.events')
    await expect(restore(fileWith(whole), rig.database)).rejects.toThrow(/is not empty/)
    expect(await runSql(rig.database.url, 'select * from turnkeep.events')).toEqual(before)
    expect((await rig.api.ok('GET', '/hold')).held).toBe(false)
  })

  test('that fails at its very end leaves the database empty, for another try', async () => {
    const target = await newPostgres()
    const orphans = await resealed((text) =>
      text.replace(/^\["default","20\d\d-.*$/m, '["other","2026-01-01"]'),
    )
    await expect(restore(fileWith(orphans), target)).rejects.toThrow(/^Nothing was restored .*foreign key/)
    expect(await tablesOf(target.url)).toEqual([])
    const again = await run(['restore', fileWith(whole), '--database-url', target.url, '--resume'])
    expect(again.code).toBe(0)
    expect(await runSql(target.url, 'select from turnkeep.hold')).toEqual([])
  })

  test('of an older schema is restored and then migrated, even into a database that was migrated before', async () => {
    const engine = postgresEngine((await newPostgres()).url)
    const [session, queue] = [await lockSchema(engine), createQueue(engine, expect.unreachable)]
    await migrateTo(session, 1)
    await queue.start()
    await session.query(`insert into turnkeep.workspaces (id) values ('default');
      insert into turnkeep.conversations (id, workspace_id, key, agent, surface, issuer, opened_by, audience, title)
      values (gen_random_uuid(), 'default', 'k', 'helper', 'api', 'server', 'service:server', 'workspace', 'Old')`)
    const old = fileWith(await buffer(dump(engine)))
    await Promise.all([session.close(), queue.stop()]).then(engine.close)

    const target = await newPostgres()
    await (await openDatabase(target, expect.unreachable)).close()
    expect(await restore(old, target)).toMatchObject({ schema: 1 })
    expect(await runSql(target.url, 'select title, pins from turnkeep.conversations')).toEqual([
      { title: 'Old', pins: {} },
    ])
    expect(await runSql(target.url, 'select from turnkeep.migrations')).toHaveLength(SCHEMA_VERSION)
  })

  test('has a table that no code names', async () => {
    await runSql(
      rig.database.url,
      `create table turnkeep."Odd one" ("order" int[]); insert into turnkeep."Odd one" values ('{1,2}')`,
    )
    expect(tablesIn(await bytesOf(rig.api))['turnkeep."Odd one"']).toEqual(['["{1,2}"]'])
  })

  test.each(['destroy', 'end'])('is left as it was when the answer stops short by %s', async (how) => {
    const me = JSON.stringify(await rig.api.ok('GET', '/me'))
    const server = createServer((request, response) => {
      if (request.url.endsWith('/me')) response.setHeader('content-type', 'application/json').end(me)
      else response.write(whole.subarray(0, -20), () => response[how]())
    }).listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => void server.close())
    const cwd = scratchFolder()
    writeFileSync(join(cwd, 'last'), 'yesterday')
    const env = { TURNKEEP_URL: `http://127.0.0.1:${server.address().port}`, TURNKEEP_TOKEN: SERVER_TOKEN }
    expect(await run(['backup', 'last'], { cwd, env })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('nothing was saved'),
    })
    expect([readdirSync(cwd), readFileSync(join(cwd, 'last'), 'utf8')]).toEqual([['last'], 'yesterday'])
  })

  test('is readable by its owner alone', async () => {
    const cwd = scratchFolder()
    await run(['backup', 'last'], { cwd, env: { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN } })
    expect(statSync(join(cwd, 'last')).mode & 0o777).toBe(0o600)
  })
})
