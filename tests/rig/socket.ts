import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import { WebSocket } from 'ws'
import type { Api } from './api.ts'
import { until } from './until.ts'

/** A bare JSON-RPC socket that keeps all that it is sent. */
export async function openSocket(api: Pick<Api, 'url' | 'headers'>, query = '') {
  const ws = new WebSocket(`${api.url.replace('http', 'ws')}/api/v1/ws${query}`, { headers: api.headers })
  // biome-ignore lint/suspicious/noExplicitAny: tests read frames of many shapes
  const frames: any[] = []
  ws.on('message', (frame) => frames.push(JSON.parse(String(frame))))
  const closed = new Promise<number>((resolve) => ws.on('close', resolve))
  await once(ws, 'open')
  ws.on('error', () => {})
  let lastId = 0
  const notifications = (method: string) =>
    frames.filter((frame) => frame.method === method).map((frame) => frame.params)
  return {
    ws,
    frames,
    /** Resolves with the close code. */
    closed,
    events: () => notifications('event'),
    deltas: () => notifications('delta'),
    /** The whole response, with its `result` or `error`. */
    call(method: string, params?: object) {
      const id = ++lastId
      ws.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }))
      return until(`${method} is answered`, () => frames.find((frame) => frame.id === id))
    },
  }
}

/** The HTTP answer to an upgrade that must be refused. */
export async function refusedUpgrade(api: Pick<Api, 'url' | 'headers'>, query = '') {
  const ws = new WebSocket(`${api.url.replace('http', 'ws')}/api/v1/ws${query}`, { headers: api.headers })
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    ws.on('unexpected-response', (_, answer) => resolve(answer)).on('error', reject)
    ws.on('open', () => {
      ws.close()
      reject(new Error('The socket was let in'))
    })
  })
  return { status: response.statusCode, body: JSON.parse(await text(response)) }
}
