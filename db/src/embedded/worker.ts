/**
 * PGlite's own thread. Its queries never yield, so on the main thread they would starve timers and sockets.
 * Each message from the main thread is a request in PostgreSQL's wire protocol, and gets the whole answer as one message.
 */
import { existsSync } from 'node:fs'
import { parentPort, workerData } from 'node:worker_threads'
import type { PGlite } from '@electric-sql/pglite'
import { createCluster, openDurable } from './durable.ts'
import { exitWhenDiskIsFull } from './full-disk.ts'

export type Request = Uint8Array | 'close'
export type Reply = Uint8Array | { crash: string } | { created: true }

/** The `status` of the exception with which PGlite unwinds the stack after an SQL error. */
const SQL_ERROR_STATUS = 100

const reply = (message: Reply): void => parentPort?.postMessage(message)

/**
 * PGlite ignores any other exception, such as a panic or a trap, and goes on with the request's next statement, which
 * may be a commit. So the thread ends there, and a new one recovers from the log.
 */
function exitOnCrash({ Module: postgres }: PGlite): void {
  const handleMessage = postgres._PostgresMainLoopOnce
  postgres._PostgresMainLoopOnce = () => {
    try {
      handleMessage()
    } catch (error) {
      if (Reflect.get(Object(error), 'status') === SQL_ERROR_STATUS) throw error
      reply({ crash: String(Reflect.get(Object(error), 'message') ?? error) })
      process.exit(1)
    }
  }
}

exitWhenDiskIsFull()
const folder = String(workerData)
if (!existsSync(folder)) {
  // Creating takes two more instances of PGlite, whose memory would stay until a full garbage collection.
  // Ending the thread frees it, and the main thread starts another.
  await createCluster(folder)
  reply({ created: true })
  process.exit(0)
}
const pglite = await openDurable(folder)
exitOnCrash(pglite)

parentPort?.on('message', async (request: Request) => {
  if (request === 'close') {
    await pglite.close()
    process.exit(0)
  }
  const chunks: Uint8Array[] = []
  // A chunk is a view of a buffer that PostgreSQL fills again, so it is copied.
  await pglite.execProtocolRawStream(request, {
    syncToFs: false,
    onRawData: (chunk) => void chunks.push(chunk.slice()),
  })
  reply(Buffer.concat(chunks))
})
