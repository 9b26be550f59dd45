/** Socket Mode through a proxy. The SDK opens its socket past the global dispatcher, unless it is given one. */
import type { Socket } from 'node:net'
import type { SurfaceContext } from '@turnkeep/contracts'
import { Agent } from 'undici'

export interface ProxiedSocket {
  dispatcher: Agent
  /** Why the connection could not be made, which the SDK does not pass on. */
  failure: Error | undefined
  /** The SDK cannot end a stalled connection that it did not open itself. */
  destroy(): void
}

export function proxiedSocket(openSocket: NonNullable<SurfaceContext['openSocket']>): ProxiedSocket {
  let socket: Socket | undefined
  let isDestroyed = false
  const proxied: ProxiedSocket = {
    failure: undefined,
    destroy() {
      isDestroyed = true
      socket?.destroy()
    },
    dispatcher: new Agent({
      connect: ({ protocol, host }, done) =>
        void openSocket(`${protocol}//${host}`).then(
          (opened) => {
            // The contracts have no types of Node's.
            socket = opened as Socket
            if (!isDestroyed) return done(null, socket)
            socket.destroy()
            done(new Error('The socket is no longer wanted.'), null)
          },
          (error) => {
            proxied.failure = error
            done(error, null)
          },
        ),
    }),
  }
  return proxied
}
