import fs from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { openDurable } from '../../db/src/embedded/durable.ts'
import { embeddedEngine } from '../../db/src/embedded/engine.ts'
import { type Engine, OutageError, type Session } from '../../db/src/engine.ts'
import { asExecutor } from '../../db/src/queue.ts'
import manifest from '../../package.json' with { type: 'json' }
import { newEmbedded, scratchFolder } from '../rig/databases.ts'
import { runTurnkeep, spawnNode } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

describe('the embedded database', () => {
  let engine: Engine
  let session: Session
  const scalar = async (text) => Object.values((await session.query(text)).rows[0])[0]
  beforeAll(async () => {
    engine = await embeddedEngine((await newEmbedded()).dataDir, expect.unreachable)
    session = await engine.openSession({})
  })
  afterAll(() => engine.close())

  test('leaves the event loop free during a long statement', async () => {
    const statement = session.query('select count(*) from generate_series(1, 1000000)')
    const timer = new Promise((resolve) => setTimeout(resolve, 1, 'timer'))
    expect(await Promise.race([statement, timer])).toBe('timer')
    await statement
  })

  test('is not left inside a transaction by a script of pg-boss that fails', async () => {
    const script = 'begin; create table half (); select 1 / 0; commit'
    await expect(asExecutor(engine).executeSql(script)).rejects.toThrow('division by zero')
    expect(await scalar(`select to_regclass('half')`)).toBeNull()
  })

  test('commits nothing of a batch in which PGlite crashes, and opens again', async () => {
    await session.query('create table before_crash as select 1 as n')
    // PGlite cannot start a program, and throws an exception that PostgreSQL never sees.
    const texts = [
      'begin',
      'insert into before_crash values (2)',
      `copy before_crash to program 'true'`,
      'commit',
    ]
    const connection = await engine.connect()
    const crashing = connection.batch(texts.map((text) => ({ text, values: [] })))
    await expect(crashing.finally(connection.release)).rejects.toBeInstanceOf(OutageError)
    expect((await session.query('select n from before_crash')).rows).toEqual([{ n: 1 }])
  })

  test('vacuums and checkpoints by itself', async () => {
    const lastCheckpoint = () => scalar('select checkpoint_lsn::text from pg_control_checkpoint()')
    const before = await lastCheckpoint()
    await session.query(`create table litter as select repeat('x', 1000) from generate_series(1, 20000)`)
    await session.query('delete from litter')
    await until(
      'the dead rows are gone',
      async () => Number(await scalar(`select pg_relation_size('litter')`)) === 0,
    )
    await until('there is a checkpoint', async () => (await lastCheckpoint()) !== before)
  })
})

test('the embedded database syncs its log once for each commit, and not for a read', async () => {
  const folder = join((await newEmbedded()).dataDir, 'database')
  const pglite = await openDurable(folder)
  onTestFinished(() => pglite.close())
  await pglite.exec('create table notes (n integer)')
  const fsync = fs.fsyncSync
  const synced = []
  const spy = vi.spyOn(fs, 'fsyncSync').mockImplementation((fd) => {
    synced.push(fs.fstatSync(fd).ino)
    fsync(fd)
  })
  onTestFinished(() => spy.mockRestore())

  for (let n = 0; n < 20; n++) {
    await pglite.exec('begin; insert into notes values (1); insert into notes values (2); commit')
    await pglite.exec('select * from notes')
  }
  const log = fs
    .readdirSync(join(folder, 'pg_wal'))
    .map((name) => fs.statSync(join(folder, 'pg_wal', name)).ino)
  expect(synced).toHaveLength(20)
  expect(log).toEqual(expect.arrayContaining(synced))

  // A checkpoint lets old log go, so it has to sync the table's own file.
  const { rows } = await pglite.query(`select pg_relation_filepath('notes') as path`)
  await pglite.exec('checkpoint')
  expect(synced).toContain(fs.statSync(join(folder, rows[0].path)).ino)
})

test('the embedded database takes no more memory to analyze a large table', async () => {
  const pglite = await openDurable(join((await newEmbedded()).dataDir, 'database'))
  onTestFinished(() => pglite.close())
  await pglite.exec(`create unlogged table wide as select repeat('x', 1900) from generate_series(1, 30000)`)
  const before = pglite.Module.HEAPU8.length
  await pglite.exec('analyze wide')
  expect(pglite.Module.HEAPU8.length).toBe(before)
})

test('a data folder outlives a kill during its creation, and then admits one process', async () => {
  const dataDir = scratchFolder()
  const serve = () => runTurnkeep(['serve', '--port', '0', '--data-dir', dataDir])
  const creating = serve()
  const hasBegun = () => fs.readdirSync(dataDir).some((name) => fs.existsSync(join(dataDir, name, 'base')))
  await until('the first files are written', hasBegun)
  await creating.end('SIGKILL')
  expect(fs.existsSync(join(dataDir, 'database'))).toBe(false)

  const { api } = await spawnNode(
    { dataDir },
    { providers: { demo: { type: 'demo' } }, agents: { demo: { model: 'demo/scripted' } } },
  )
  const second = serve()
  await until(
    'the second process ends or serves',
    () => second.child.exitCode !== null || second.output.stdout,
  )
  expect(second.output.stdout).toBe('')
  expect(await second.exited).not.toBe(0)
  expect(second.output.stderr).toContain('is locked by another Turnkeep process')
  expect(await api.ask('hello')).toMatchObject({ status: 'completed' })
})

test('PGlite is pinned, because its files follow its version and its internals are patched', () => {
  expect(manifest.dependencies['@electric-sql/pglite']).toMatch(/^\d+\.\d+\.\d+$/)
})
