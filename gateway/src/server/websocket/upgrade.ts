/** A WebSocket is authenticated before it opens, and refused with an ordinary problem. */
import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { SOCKET_PATH } from '@turnkeep/contracts'
import { Effect, Fiber, type Scope } from 'effect'
import { WebSocketServer } from 'ws'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { authenticate, redeemTicket } from '../../core/api/authenticate.ts'
import type { ApiServices } from '../../core/api/handler.ts'
import { failAsRefusal } from '../../core/api/handler.ts'
import { largestRequest } from '../../core/api/input.ts'
import { RateLimit } from '../../core/api/rate-limit.ts'
import { checkCredential } from '../../core/api/refusal-limit.ts'
import { refusalHeaders } from '../../core/api/respond.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { refuseOrigin } from '../api/origins.ts'
import { serveSocket } from './socket.ts'

export type Upgrade = (request: IncomingMessage, stream: Duplex, head: Buffer) => void

/** How long a close may wait for the client's half of it. A slow client's unsent data goes with the socket. */
const CLOSE_TIMEOUT_MS = 2000

const identify = Effect.fnUntraced(function* (request: IncomingMessage) {
  const { url = '' } = request
  const [path, search] = url.split('?')
  if (path !== SOCKET_PATH) return yield* refuse('not_found', `The WebSocket is at ${SOCKET_PATH}.`)
  const refusal = refuseOrigin((yield* ActiveConfig).config, request)
  if (refusal) return yield* refusal
  const ticket = new URLSearchParams(search).get('ticket')
  const caller = yield* ticket === null
    ? authenticate(request)
    : checkCredential(request, redeemTicket(ticket))
  yield* (yield* RateLimit).spend(caller)
  return caller
}, failAsRefusal)

function refuseUpgrade(stream: Duplex, refusal: Refusal): void {
  const problem = refusal.toProblem()
  const body = JSON.stringify(problem)
  const headers = {
    ...refusalHeaders(refusal),
    'content-type': 'application/problem+json',
    'content-length': Buffer.byteLength(body),
    connection: 'close',
  }
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`)
  stream.end(`HTTP/1.1 ${problem.status} ${problem.title}\r\n${lines.join('')}\r\n${body}`, () =>
    stream.destroy(),
  )
}

export const makeUpgrade: Effect.Effect<Upgrade, never, ApiServices | Scope.Scope> = Effect.gen(function* () {
  const scope = yield* Effect.scope
  const fork = Effect.runForkWith(yield* Effect.context<ApiServices>())
  const active = yield* ActiveConfig
  const options = { noServer: true, closeTimeout: CLOSE_TIMEOUT_MS }
  const sockets = new WebSocketServer(options)

  return (request, stream, head) => {
    stream.on('error', () => stream.destroy())
    sockets.options.maxPayload = largestRequest(active.config)
    const upgrade = Effect.match(identify(request), {
      onFailure: (refusal) => refuseUpgrade(stream, refusal),
      onSuccess: (caller) =>
        sockets.handleUpgrade(request, stream, head, (socket) => {
          socket.pause()
          Fiber.runIn(fork(serveSocket(socket, caller)), scope)
        }),
    })
    Fiber.runIn(fork(upgrade), scope)
  }
})
