/** The two ways to follow a conversation. Each goes on from its last event on any gateway, until `done` aborts. */
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { createParser } from 'eventsource-parser'
import { WebSocket } from 'ws'
import { type Caller, PATIENCE_MS } from './gateways.ts'
import type { Line, SeenEvent } from './observations.ts'
import type { Run } from './run.ts'

export const toSeen = ({ seq, type, data }): SeenEvent => ({ seq, type, text: data.text })

const cursorOf = ({ followed }: Line) => followed.at(-1)?.seq ?? 0

export async function followStream({ anyGateway, headers }: Caller, line: Line, done: AbortSignal) {
  while (!done.aborted) {
    const parser = createParser({
      onEvent: ({ event, data }) =>
        void (event === undefined && line.followed.push(toSeen(JSON.parse(data)))),
    })
    await fetch(
      `${anyGateway()}/api/v1/conversations/${line.conversationId}/events?after=${cursorOf(line)}`,
      {
        headers: { ...headers, accept: 'text/event-stream' },
        signal: done,
      },
    )
      .then(async ({ body }) => {
        for await (const text of body.pipeThrough(new TextDecoderStream())) parser.feed(text)
      })
      .catch(() => {})
    await sleep(100)
  }
}

/** A WebSocket that both sends and follows. It is replaced whenever it closes, or a call on it gets no result. */
export function keepSocket({ seen, pause }: Run, caller: Caller, line: Line, done: AbortSignal) {
  let socket: WebSocket | undefined
  let isSubscribed = false
  let lastId = 0
  done.addEventListener('abort', () => socket?.terminate())

  async function connect() {
    const url = `${caller.anyGateway().replace('http', 'ws')}/api/v1/ws`
    const opened = new WebSocket(url, { headers: caller.headers, handshakeTimeout: PATIENCE_MS })
    socket = opened.on('error', () => {})
    isSubscribed = false
    opened.on('message', (text) => {
      const frame = JSON.parse(String(text))
      if (frame.id) opened.emit(`answer ${frame.id}`, frame)
      else if (frame.method === 'event' && opened === socket) line.followed.push(toSeen(frame.params))
    })
    await once(opened, 'open')
  }

  async function call(method: string, params: object) {
    const id = ++lastId
    socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }))
    const [{ result, error }] = await once(socket, `answer ${id}`, {
      signal: AbortSignal.timeout(PATIENCE_MS),
    })
    if (!error) return result
    if (error.data?.status !== 503) seen.surprises.push(`${method} on a socket failed: ${error.message}`)
    throw new Error(error.message)
  }

  /** Connects and subscribes as needed, and then does `work`. */
  async function insist<T>(work: () => T | Promise<T>) {
    while (true) {
      try {
        if (socket?.readyState !== WebSocket.OPEN) await connect()
        const { conversationId } = line
        if (conversationId && !isSubscribed) {
          await call('conversations.subscribe', { conversationId, after: cursorOf(line) })
          isSubscribed = true
        }
        return await work()
      } catch {
        socket?.terminate()
        await pause(100)
      }
    }
  }

  return {
    send: (message: object) => insist(() => call('messages.send', message)),
    stayConnected: () => insist(() => {}),
  }
}
