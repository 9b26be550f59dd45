/** PGlite is one connection. It is lent to one borrower at a time, from `begin` through `commit` or `rollback`. */
import { join } from 'node:path'
import { SetupError } from '@turnkeep/contracts'
import { type Connection, type Engine, OutageError, type Queryable } from '../engine.ts'
import { lockFolder } from './folder-lock.ts'
import { startThread, type Thread } from './thread.ts'
import { keepUp } from './upkeep.ts'

const UPKEEP_INTERVAL_MS = 5000
/** A borrower that has waited this long is refused, which bounds the line. */
const LONGEST_WAIT_MS = 30_000

export async function embeddedEngine(dataDir: string, onError: (error: unknown) => void): Promise<Engine> {
  const unlock = lockFolder(dataDir)
  const folder = join(dataDir, 'database')
  let thread: Thread = await startThread(folder).catch((error: Error) => {
    unlock()
    throw new SetupError(`Cannot open the embedded database in ${folder} (${error.message}).`)
  })
  let closed = false
  let line: Promise<void> = Promise.resolve()

  /** Resolves when everyone before has finished, with the function that lets the next one in. */
  function takeTurn(): Promise<() => void> {
    return new Promise((lend) => {
      line = line.then(() => new Promise((done) => lend(done)))
    })
  }

  async function connect(): Promise<Connection> {
    const asked = performance.now()
    const done = await takeTurn()
    try {
      if (closed) throw new OutageError('the embedded database is closed')
      if (performance.now() - asked > LONGEST_WAIT_MS)
        throw new OutageError('the embedded database is overloaded')
      if (!thread.isAlive()) thread = await startThread(folder)
    } catch (error) {
      done()
      throw error
    }
    const { query, batch } = thread
    return { query, batch, release: (spoilt) => (spoilt ? void query('rollback').then(done, done) : done()) }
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

  const upkeep = setTimeout(async () => {
    await keepUp(statements).catch((error: unknown) => closed || onError(error))
    if (!closed) upkeep.refresh()
  }, UPKEEP_INTERVAL_MS)

  return {
    shared: false,
    connect,
    openSession: async () => ({
      query: statements.query,
      close: async () => void (await statements.query('select pg_advisory_unlock_all()')),
    }),
    async close() {
      clearTimeout(upkeep)
      const done = await takeTurn()
      closed = true
      await thread.close()
      unlock()
      done()
    },
  }
}
