/** Server-sent events, written straight to the socket so that its back-pressure is felt. */
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import { Effect } from 'effect'
import { createClientWriter, type Hangup } from './client-writer.ts'
import type { Exchange } from './respond.ts'

/** Proxies close a connection that has been quiet for about a minute. */
const KEEP_ALIVE_MS = 15_000

export type SendEvent = (event: { name?: string; id?: number; data: unknown }) => Effect.Effect<void, Hangup>

/** Answers with a stream that lasts as long as `work`. A `data` that is a string must be a single line. */
export function streamEvents<R>(
  { env: { outgoing } }: Exchange,
  work: (send: SendEvent) => Effect.Effect<void, Hangup, R>,
): Effect.Effect<Response, never, R> {
  const write = createClientWriter({
    write: (text, flushed) => outgoing.write(text, flushed),
    unsentBytes: () => outgoing.writableLength,
  })
  const send: SendEvent = ({ name, id, data }) => {
    const fields = [name && `event: ${name}\n`, id && `id: ${id}\n`].filter(Boolean).join('')
    return write(`${fields}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`)
  }
  const begin = Effect.sync(() => {
    outgoing.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' })
    outgoing.flushHeaders()
  })
  const keepAlive = write(': keep-alive\n\n').pipe(Effect.delay(KEEP_ALIVE_MS), Effect.forever)
  return begin.pipe(
    Effect.andThen(Effect.raceFirst(work(send), keepAlive)),
    Effect.match({ onSuccess: () => outgoing.end(), onFailure: () => outgoing.destroy() }),
    Effect.as(RESPONSE_ALREADY_SENT),
  )
}
