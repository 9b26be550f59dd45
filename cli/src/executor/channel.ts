/** Calls API operations over one WebSocket, which is opened again whenever it is lost. */

import type { RequestOptions } from 'node:http'
import { json } from 'node:stream/consumers'
import { TurnkeepError } from '@turnkeep/client'
import {
  type OperationName,
  type Output,
  type Params,
  Problem,
  SOCKET_PATH,
  withoutEndSlash,
} from '@turnkeep/contracts'
import { openSocket, readProxySettings } from '@turnkeep/gateway/network'
import { WebSocket } from 'ws'
import { z } from 'zod'

/** Longer than a `take` waits, and short enough to reconnect before the executor counts as gone. */
const CALL_TIMEOUT_MS = 7000
const MIN_BYTES_PER_MS = 100

const Answer = z.object({
  id: z.number(),
  result: z.unknown().optional(),
  error: z.object({ data: Problem }).optional(),
})

export interface Channel {
  /** One try. Rejects with a `TurnkeepError`. */
  call<N extends OperationName>(method: N, params: Params<N>): Promise<Output<N>>
  close(): void
}

const unreachable = (why: string): TurnkeepError =>
  new TurnkeepError({ code: 'unreachable', detail: `Cannot reach the server: ${why}.` })

function open(url: string, token: string): Promise<WebSocket> {
  return new Promise((resolve, reject) => {
    const proxies = readProxySettings(process.env)
    const throughProxy: RequestOptions['createConnection'] = (_, done) =>
      void openSocket(new URL(url), proxies).then(
        (connection) => done(null, connection.setTimeout(CALL_TIMEOUT_MS)),
        // Node takes an error without a socket, although its types ask for one.
        (error) => done(error, undefined as never),
      )
    const socket = new WebSocket(withoutEndSlash(url) + SOCKET_PATH, {
      headers: { authorization: `Bearer ${token}` },
      handshakeTimeout: CALL_TIMEOUT_MS,
      ...(proxies && ({ createConnection: throughProxy } as object)),
    })
    socket.on('error', (error) => reject(unreachable(error.message || 'the connection failed')))
    socket.once('open', () => resolve(socket))
    socket.once('unexpected-response', async (_request, response) => {
      const { data } = Problem.safeParse(await json(response).catch(() => undefined))
      reject(data ? new TurnkeepError(data) : unreachable(`it answered ${response.statusCode}`))
      socket.terminate()
    })
  })
}

export function openChannel(url: string, token: string): Channel {
  const waiting = new Map<number, (answer: z.infer<typeof Answer> | undefined) => void>()
  let lastId = 0
  let current: Promise<WebSocket> | undefined

  async function connect(): Promise<WebSocket> {
    const socket = await open(url, token).catch((error: unknown) => {
      current = undefined
      throw error
    })
    socket.on('message', (frame) => {
      try {
        const answer = Answer.parse(JSON.parse(String(frame)))
        waiting.get(answer.id)?.(answer)
      } catch {
        socket.terminate()
      }
    })
    return socket.once('close', () => {
      current = undefined
      for (const settle of waiting.values()) settle(undefined)
    })
  }

  return {
    async call<N extends OperationName>(method: N, params: Params<N>) {
      current ??= connect()
      const [socket, id] = [await current, ++lastId]
      const answered = new Promise<z.infer<typeof Answer> | undefined>((resolve) => {
        waiting.set(id, resolve)
        socket.send(
          JSON.stringify({ jsonrpc: '2.0', id, method, params }),
          (error) => error && resolve(undefined),
        )
      })
      const timer = setTimeout(
        () => socket.terminate(),
        CALL_TIMEOUT_MS + socket.bufferedAmount / MIN_BYTES_PER_MS,
      )
      const answer = await answered
      clearTimeout(timer)
      waiting.delete(id)
      if (!answer) throw unreachable('the connection was lost')
      if (answer.error) throw new TurnkeepError(answer.error.data)
      // The server answers as the table of operations says.
      return answer.result as Output<N>
    },
    close: () =>
      void current?.then(
        (socket) => socket.terminate(),
        () => {},
      ),
  }
}
