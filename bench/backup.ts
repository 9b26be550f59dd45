/** How long a backup and a restore take, and how long a request waits meanwhile. docs/guides/backup.md has the method. */
import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { type DatabaseLocation, openDatabase } from '@turnkeep/db'
import { asQueryable } from '../db/src/catalogue.ts'
import { apiAt, SERVER_TOKEN } from '../tests/rig/api.ts'
import { createDatabase, startPostgres } from '../tests/rig/postgres.ts'
import { startTurnkeep } from './processes.ts'

const FILL = `
  insert into workspaces (id) values ('default');
  insert into conversations (id, workspace_id, key, agent, surface, issuer, opened_by, audience, last_seq)
    select gen_random_uuid(), 'default', n, 'demo', 'api', 'server', 'service:server', 'workspace', 100
    from generate_series(1, 2000) as n;
  insert into events (workspace_id, conversation_id, seq, type, version, data, size)
    select 'default', id, seq, 'message.assistant', 1, jsonb_build_object('text', repeat(md5(id::text || seq), 16)), 524
    from conversations, generate_series(1, 100) as seq`

const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'))
const file = join(folder, 'backup')
const flagsOf = (at: DatabaseLocation) =>
  'url' in at ? ['--database-url', at.url] : ['--data-dir', at.dataDir]

async function timed(args: string[], url?: string): Promise<string> {
  const bin = fileURLToPath(new URL('../dist/turnkeep.js', import.meta.url))
  const began = performance.now()
  await promisify(execFile)(process.execPath, [bin, ...args], {
    env: { TURNKEEP_URL: url, TURNKEEP_TOKEN: SERVER_TOKEN },
  })
  return `${((performance.now() - began) / 1000).toFixed(1)} s`
}

async function backUp(name: string, location: DatabaseLocation): Promise<void> {
  const node = await startTurnkeep(folder, ...flagsOf(location))
  let [took, longestMs] = ['', 0]
  const saving = timed(['backup', file], node.url).then((time) => (took = time))
  while (!took) {
    const began = performance.now()
    await apiAt(node.url).ok('GET', '/tokens')
    longestMs = Math.max(longestMs, performance.now() - began)
    await Promise.race([sleep(20), saving])
  }
  await node.stop()
  const size = `${(statSync(file).size / 1e6).toFixed(1)} MB`
  console.log(`${name}: backup ${took}, ${size}, longest request ${Math.round(longestMs)} ms`)
}

const postgres = await startPostgres({ fsync: true })
try {
  const [source, target] = [
    { url: await createDatabase(postgres.adminUrl) },
    { url: await createDatabase(postgres.adminUrl) },
  ]
  const embedded = { dataDir: join(folder, 'data') }
  const database = await openDatabase(source, console.error)
  await asQueryable(database.sql).query(`set local statement_timeout = 0; ${FILL}`).finally(database.close)
  await backUp('PostgreSQL', source)
  console.log(`Embedded: restore ${await timed(['restore', file, ...flagsOf(embedded)])}`)
  await backUp('Embedded', embedded)
  console.log(`PostgreSQL: restore ${await timed(['restore', file, ...flagsOf(target)])}`)
  console.log(`Load average ${loadavg()[0]?.toFixed(1)}`)
} finally {
  await postgres.remove()
  rmSync(folder, { recursive: true })
}
