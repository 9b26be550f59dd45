import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import {
  type Connection,
  DiskFullError,
  fieldName,
  NO_RESULT,
  OutageError,
  type QueryResult,
  type Statement,
} from '../engine.ts'
import { DISK_FULL_EXIT_CODE } from './full-disk.ts'
import type { Reply, Request } from './worker.ts'

/** A PGlite that runs in a worker thread. Its replies come in the order of the requests. */
export interface Thread extends Omit<Connection, 'release'> {
  isAlive(): boolean
  close(): Promise<void>
}

function withFieldNames({ rows, ...result }: QueryResult): QueryResult {
  const names = Object.keys(rows[0] ?? {}).map((column) => [column, fieldName(column)] as const)
  return {
    ...result,
    rows: rows.map((row) => Object.fromEntries(names.map(([column, name]) => [name, row[column]]))),
  }
}

export const DISK_IS_FULL = 'its disk is full'

/** `onDiskFull` is called when the thread has ended for lack of space, before its open queries fail. */
export async function startThread(folder: string, onDiskFull: () => void): Promise<Thread> {
  const worker = new Worker(createRequire(import.meta.url).resolve('#embedded-worker'), {
    workerData: folder,
  })
  const waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = []
  let exitError: OutageError | undefined

  function failAll(reason: string): void {
    exitError ??= new OutageError(reason)
    for (const { reject } of waiting.splice(0)) reject(exitError)
  }
  worker.on('message', (reply: Reply) => waiting.shift()?.resolve(reply))
  worker.on('error', (error: Error) => failAll(error.message))
  const exited = new Promise<number>((resolve) => worker.on('exit', resolve)).then((code) => {
    if (code === DISK_FULL_EXIT_CODE) {
      exitError = new DiskFullError(DISK_IS_FULL)
      onDiskFull()
    }
    failAll('the embedded database has stopped')
  })

  const nextReply = (): Promise<Reply> =>
    new Promise((resolve, reject) => {
      if (exitError) reject(exitError)
      else waiting.push({ resolve, reject })
    })
  const send = (request: Request): void => worker.postMessage(request)

  async function run(statements: readonly Statement[]): Promise<QueryResult[]> {
    send(statements)
    const reply = await nextReply()
    if (reply === 'ready') throw new Error('The embedded database announced itself twice')
    if ('results' in reply) return reply.results
    throw Object.assign(new Error(reply.error.message), { code: reply.error.code })
  }

  await nextReply()
  return {
    isAlive: () => exitError === undefined,
    batch: async (statements) => (await run(statements)).map(withFieldNames),
    query: async (text, values = []) => (await run([{ text, values }]))[0] ?? NO_RESULT,
    async close() {
      send('close')
      await exited
    },
  }
}
