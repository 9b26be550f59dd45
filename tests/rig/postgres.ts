/** A private PostgreSQL, started from the installed binaries. */
import { execFile, execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'
import { freePort } from './ports.ts'

export function findPostgres() {
  const versions = (folder: string, bin: string) =>
    existsSync(folder)
      ? readdirSync(folder)
          .filter((version) => Number(version) >= 15)
          .map((version) => join(folder, version, bin))
      : []
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...versions('/usr/lib/postgresql', 'bin')]
  return folders.find((folder) =>
    ['initdb', 'pg_ctl', 'postgres'].every((name) => existsSync(join(folder, name))),
  )
}

/** A client program of the same release as the server, which may be on the `PATH` only as a link. */
export const postgresClient = (name: 'psql' | 'pg_dump') =>
  join(dirname(realpathSync(join(findPostgres() ?? '', 'postgres'))), name)

/** PostgreSQL refuses to run as root. */
export function unprivileged() {
  if (process.getuid?.() !== 0) return {}
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']))
  return { uid: id('-u'), gid: id('-g') }
}

/** `data` and `wal` are folders for the tables and the log, where the test wants them on a disk of its own. */
export async function startPostgres({ fsync = false, bin = findPostgres(), data = '', wal = '' } = {}) {
  if (!bin) throw new Error('PostgreSQL 15 or later is not installed')
  const user = unprivileged()
  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-postgres-'))
  if (user.uid !== undefined) chownSync(folder, user.uid, user.gid)
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(bin, program), ['-D', data || join(folder, 'data'), ...args], {
      ...user,
      cwd: folder,
    })
  const port = await freePort()
  const durability = `-c fsync=${fsync} -c full_page_writes=${fsync}`
  const settings = `-p ${port} -h 127.0.0.1 -k ${folder} ${durability} -c max_connections=600`

  const start = () => run('pg_ctl', '-w', '-l', join(folder, 'log'), '-o', settings, 'start')
  /** As a crash does: no checkpoint and no goodbye. */
  const crash = () => run('pg_ctl', '-w', '-m', 'immediate', 'stop')

  const walFolder = wal ? ['--waldir', wal, '--wal-segsize', '1'] : []
  await run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync', ...walFolder)
  await start()
  const adminUrl = `postgres://postgres@127.0.0.1:${port}/postgres`
  await runSql(adminUrl, 'create role turnkeep login')
  return {
    adminUrl,
    /** It holds the server's socket, and its files under `data`. */
    folder,
    start,
    crash,
    log: () => readFileSync(join(folder, 'log'), 'utf8'),
    async remove() {
      await crash().catch(() => {})
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

export async function runSql(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url)
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

/** The URL of a new database, whose owner is no superuser. It is empty, or a copy of the one at `templateUrl`. */
export async function createDatabase(adminUrl: string, templateUrl?: string) {
  const name = `test_${randomUUID().slice(0, 8)}`
  const template = templateUrl ? nameOf(templateUrl) : 'template1'
  await runSql(adminUrl, `create database ${name} owner turnkeep template ${template}`)
  return `postgres://turnkeep@${new URL(adminUrl).host}/${name}`
}

export const dropDatabase = (adminUrl: string, url: string) =>
  runSql(adminUrl, `drop database if exists ${nameOf(url)} with (force)`)

const nameOf = (url: string) => new URL(url).pathname.slice(1)
