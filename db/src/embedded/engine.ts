/** PGlite is one connection. It is lent to one borrower at a time, from `begin` through `commit` or `rollback`. */
import { join } from 'node:path'
import { SetupError } from '@turnkeep/contracts'
import { type Connection, DiskFullError, type Engine, OutageError, type Queryable } from '../engine.ts'
import { lockFolder } from './folder-lock.ts'
import { writeTrialFile } from './full-disk.ts'
import { runMaintenance } from './maintenance.ts'
import { DISK_IS_FULL, startThread, type Thread } from './thread.ts'

const MAINTENANCE_INTERVAL_MS = 5000
/** A borrower that has waited this long is refused, which bounds the queue. */
const MAX_WAIT_MS = 30_000

export async function embeddedEngine(dataDir: string, onError: (error: unknown) => void): Promise<Engine> {
  const unlock = lockFolder(dataDir)
  const folder = join(dataDir, 'database')
  let isDiskFull = false
  let diskListener: (() => void) | undefined
  function noteFullDisk(): void {
    isDiskFull = true
    diskListener?.()
  }
  let thread: Thread = await startThread(folder, noteFullDisk).catch((error: Error) => {
    unlock()
    throw new SetupError(`Cannot open the embedded database in ${folder} (${error.message}).`)
  })
  let closed = false
  let queue: Promise<void> = Promise.resolve()

  /** Waits for all earlier borrowers. Resolves with the function that passes the connection to the next. */
  function acquire(): Promise<() => void> {
    return new Promise((lend) => {
      queue = queue.then(() => new Promise((done) => lend(done)))
    })
  }

  async function connect(): Promise<Connection> {
    const askedAt = performance.now()
    const done = await acquire()
    try {
      if (closed) throw new OutageError('the embedded database is closed')
      if (performance.now() - askedAt > MAX_WAIT_MS)
        throw new OutageError('the embedded database is overloaded')
      if (isDiskFull) throw new DiskFullError(DISK_IS_FULL)
      if (!thread.isAlive()) thread = await startThread(folder, noteFullDisk)
    } catch (error) {
      done()
      throw error
    }
    const { query, batch } = thread
    return {
      query,
      batch,
      release: (isDirty) => (isDirty ? void query('rollback').then(done, done) : done()),
    }
  }

  const statements: Queryable = {
    async query(text, values) {
      const connection = await connect()
      const result = connection.query(text, values)
      await result.then(
        () => connection.release(),
        () => connection.release(true),
      )
      return result
    },
  }

  const maintenanceTimer = setTimeout(async () => {
    await runMaintenance(statements).catch((error: unknown) => closed || onError(error))
    if (!closed) maintenanceTimer.refresh()
  }, MAINTENANCE_INTERVAL_MS)

  return {
    shared: false,
    connect,
    openSession: async () => ({
      query: statements.query,
      close: async () => void (await statements.query('select pg_advisory_unlock_all()')),
    }),
    onDiskFull(listener) {
      diskListener = listener
    },
    async checkSpace() {
      await writeTrialFile(dataDir)
      isDiskFull = false
      await statements.query('select')
    },
    async close() {
      clearTimeout(maintenanceTimer)
      const done = await acquire()
      closed = true
      await thread.close()
      unlock()
      done()
    },
  }
}
