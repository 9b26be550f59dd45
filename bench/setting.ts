/** What the benchmarks of turns start from: a folder, the model server, and a PostgreSQL that syncs its commits. */
import { mkdtempSync, rmSync } from 'node:fs'
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { createDatabase, runSql, startPostgres } from '../tests/rig/postgres.ts'
import { type Started, startModel } from './processes.ts'

export interface Bench {
  folder: string
  modelUrl: string
  newDatabase(): Promise<string>
  /** Stops it at the end of the innermost `scoped`, or of the benchmark. */
  keep(process: Promise<Started>): Promise<Started>
  scoped<T>(work: () => Promise<T>): Promise<T>
}

export async function runBench(work: (bench: Bench) => Promise<void>): Promise<void> {
  /** What has to be undone, the latest last. */
  const undo: (() => unknown)[] = []
  async function scoped<T>(inner: () => Promise<T>): Promise<T> {
    const before = undo.length
    try {
      return await inner()
    } finally {
      while (undo.length > before) await undo.pop()?.()
    }
  }

  // PostgreSQL is in a session of its own, which a Ctrl-C does not reach.
  let interrupted = false
  const interrupt = () => {
    interrupted = true
  }
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt)

  async function keep(starting: Promise<Started>): Promise<Started> {
    const started = await starting
    undo.push(started.stop)
    if (interrupted) throw new Error('Interrupted')
    return started
  }

  console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}`)
  console.log(`Load average at the start: ${loadavg()[0]?.toFixed(1)}`)
  await scoped(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'))
    undo.push(() => rmSync(folder, { recursive: true, force: true }))
    const { url: modelUrl } = await keep(startModel())
    const { adminUrl, remove } = await startPostgres({ fsync: true })
    undo.push(remove)
    const [{ server_version: version }] = await runSql(adminUrl, 'show server_version')
    console.log(`PostgreSQL ${version}, fsync ${(await runSql(adminUrl, 'show fsync'))[0].fsync}`)
    await work({ folder, modelUrl, keep, scoped, newDatabase: () => createDatabase(adminUrl) })
  }).catch((error) => {
    if (!interrupted) throw error
    process.exitCode = 130
  })
}
