/**
 * The gateway's socket through a proxy. The SDK passes no agent on to `ws`, and `ws` ignores Node's global one. So
 * `http.request` and `https.request` are replaced while the SDK constructs its socket. That is synchronous, so no
 * other code in the process can meet the replacement.
 */
import http, { type ClientRequest, type RequestOptions } from 'node:http'
import https from 'node:https'
import type { Socket } from 'node:net'
import type { SurfaceContext } from '@turnkeep/contracts'

export type OpenSocket = NonNullable<SurfaceContext['openSocket']>

/** Call this right before `ws` makes its request. That request, and no other, connects with `openSocket`. */
export function routeNextRequest(openSocket: OpenSocket): void {
  const originals = { plain: http.request, secure: https.request }
  function restore(): void {
    http.request = originals.plain
    https.request = originals.secure
  }
  const replacement =
    (scheme: string, request: typeof http.request) =>
    (options: RequestOptions): ClientRequest => {
      restore()
      return request({
        ...options,
        createConnection: (_, done) =>
          void openSocket(`${scheme}://${options.host}:${options.port}`).then(
            // The contracts have no types of Node's, and Node's own ask for a socket beside an error.
            (socket) => done(null, (socket as Socket).setTimeout(options.timeout ?? 0)),
            (error) => done(error, undefined as never),
          ),
      })
    }
  Object.assign(http, { request: replacement('ws', originals.plain) })
  Object.assign(https, { request: replacement('wss', originals.secure) })
  // If `ws` refuses the URL, it makes no request.
  queueMicrotask(restore)
}
