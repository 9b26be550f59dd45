/**
 * Starts PGlite in a worker thread and connects pg's client to it, as to a server. So both engines prepare and batch
 * statements, write parameters and read rows with the same code.
 */
import { createRequire } from 'node:module'
import { Duplex } from 'node:stream'
import { Worker } from 'node:worker_threads'
import pg from 'pg'
import { type Connection, DISK_FULL_STATE, DiskFullError, OutageError } from '../engine.ts'
import { forgetPrepared, isStalePrepared, runBatch, runQuery } from '../postgres/batch.ts'
import { DISK_FULL_EXIT_CODE } from './full-disk.ts'
import type { Reply, Request } from './worker.ts'

export interface Thread extends Omit<Connection, 'release'> {
  isAlive(): boolean
  close(): Promise<void>
}

export const DISK_IS_FULL = 'its disk is full'

/** With Node's 4 MB, a deeply nested value overflows the stack before PostgreSQL's own limit makes it an SQL error. */
const STACK_MB = 64
/** The thread makes only short-lived garbage, for which V8 would otherwise grow this part of its heap to over 30 MB. */
const YOUNG_HEAP_MB = 3

/** What pg's client needs of a socket. pg corks it while it writes a request, so a request is one message. */
function socketTo(worker: Worker): Duplex {
  const socket = new Duplex({
    read() {},
    writev(writes, done) {
      worker.postMessage(Buffer.concat(writes.map(({ chunk }) => chunk)) satisfies Request)
      done()
    },
  })
  worker.on('message', (reply: Reply) => reply instanceof Uint8Array && socket.push(reply))
  return Object.assign(socket, {
    setNoDelay() {},
    connect: () => process.nextTick(() => socket.emit('connect')),
  })
}

/** `onDiskFull` is called when the thread has ended for lack of space, before its open queries fail. */
export async function startThread(folder: string, onDiskFull: () => void): Promise<Thread> {
  const worker = new Worker(createRequire(import.meta.url).resolve('#embedded-worker'), {
    workerData: folder,
    resourceLimits: { stackSizeMb: STACK_MB, maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  })
  const socket = socketTo(worker)
  // What is left out here, pg would take from variables such as PGSSLMODE, which are meant for a server.
  const client = new pg.Client({
    stream: () => socket,
    user: 'postgres',
    database: 'postgres',
    ssl: false,
    sslnegotiation: 'postgres',
  })
  // The thread's end reaches the open queries. With no listener it would also end the process.
  client.on('error', () => {})

  let exitReason = 'the embedded database has stopped'
  let isDiskFull = false
  let hasCreatedFolder = false
  let exitError: OutageError | undefined
  worker.on('error', (error: Error) => {
    exitReason = error.message
  })
  worker.on('message', (reply: Reply) => {
    if ('created' in reply) hasCreatedFolder = true
    if ('crash' in reply) exitReason = `the embedded database has crashed: ${reply.crash}`
  })
  const exited = new Promise<number>((resolve) => worker.on('exit', resolve)).then((code) => {
    isDiskFull ||= code === DISK_FULL_EXIT_CODE
    exitError = isDiskFull ? new DiskFullError(DISK_IS_FULL) : new OutageError(exitReason)
    if (isDiskFull) onDiskFull()
    socket.destroy(exitError)
  })

  async function guard<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call()
    } catch (error) {
      // A write that fitted only in part raises no error in `fs`, so the thread has not ended by itself.
      if (error instanceof pg.DatabaseError && error.code === DISK_FULL_STATE) {
        isDiskFull = true
        await Promise.all([worker.terminate(), exited])
      }
      if (exitError) throw exitError
      if (!isStalePrepared(error)) throw error
      forgetPrepared(client)
      throw new OutageError(error.message, { cause: error })
    }
  }

  try {
    await guard(() => client.connect())
  } catch (error) {
    if (hasCreatedFolder) return startThread(folder, onDiskFull)
    throw error
  }
  await guard(() => client.query('set search_path = turnkeep'))
  return {
    isAlive: () => exitError === undefined,
    batch: (statements) => guard(() => runBatch(client, statements)),
    query: (text, values) => guard(() => runQuery(client, text, values)),
    async close() {
      worker.postMessage('close' satisfies Request)
      await exited
    },
  }
}
