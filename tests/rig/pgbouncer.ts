/** PgBouncer before one of the tests' databases, with its default settings but for the mode. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { freePort } from './ports.ts'
import { runSql } from './postgres.ts'
import { until } from './until.ts'

export const pgbouncer = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find(existsSync)

export async function startPgBouncer(databaseUrl: string, mode: 'session' | 'transaction', poolSize = 40) {
  const url = new URL(databaseUrl)
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'turnkeep-pgbouncer-')), await freePort()]
  const settings = `[databases]
* = host=${url.hostname} port=${url.port} user=${url.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = ${mode}
default_pool_size = ${poolSize}
`
  writeFileSync(join(folder, 'pgbouncer.ini'), settings)
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? ['--user', 'nobody'] : []
  const child = spawn(pgbouncer, [...user, join(folder, 'pgbouncer.ini')], { stdio: 'ignore' })
  const exited = once(child, 'exit')
  url.port = String(port)
  await until('PgBouncer answers', () => runSql(url.href, 'select 1').catch(() => undefined))
  return {
    url: url.href,
    async close() {
      child.kill('SIGKILL')
      await exited
      rmSync(folder, { recursive: true })
    },
  }
}
