/** PGlite's own thread. Its queries never yield, so on the main thread they would starve timers and sockets. */
import { parentPort, workerData } from 'node:worker_threads'
import type { PGlite } from '@electric-sql/pglite'
import { DISK_FULL_STATE, type QueryResult, type Statement } from '../engine.ts'
import { openDurable } from './durable.ts'
import { DISK_FULL_EXIT_CODE, exitWhenDiskIsFull } from './full-disk.ts'

export type Request = readonly Statement[] | 'close'
export type Reply = { results: QueryResult[] } | { error: { message: string; code?: string } } | 'ready'

async function run(pglite: PGlite, text: string, values: readonly unknown[]): Promise<QueryResult> {
  const results =
    values.length > 0
      ? [await pglite.query<Record<string, unknown>>(text, [...values])]
      : await pglite.exec(text)
  const last = results.at(-1)
  return {
    command: last?.command ?? '',
    rowCount: last?.affectedRows ?? 0,
    rows: results.flatMap((r) => r.rows),
  }
}

const reply = (message: Reply): void => parentPort?.postMessage(message)
exitWhenDiskIsFull()
const pglite = await openDurable(String(workerData))

await pglite.exec('set search_path = turnkeep')

async function answer(request: Request): Promise<void> {
  if (request === 'close') {
    await pglite.close()
    process.exit(0)
  }
  try {
    const results: QueryResult[] = []
    for (const { text, values } of request) results.push(await run(pglite, text, values))
    reply({ results })
  } catch (error) {
    // After anything but an SQL error the WebAssembly instance may be corrupt, so the thread ends.
    if (!(error instanceof Error && 'severity' in error && 'code' in error)) throw error
    // A write that fitted only in part raises no error in `fs`.
    if (error.code === DISK_FULL_STATE) process.exit(DISK_FULL_EXIT_CODE)
    reply({ error: { message: error.message, code: String(error.code) } })
  }
}

let last = Promise.resolve()
parentPort?.on('message', (request: Request) => {
  last = last.then(() => answer(request))
})
reply('ready')
