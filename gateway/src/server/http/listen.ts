import { once } from 'node:events'
import { createServer, IncomingMessage, type Server } from 'node:http'
import type { Socket } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { SetupError } from '@turnkeep/contracts'
import { Effect, type Scope } from 'effect'
import { IsPublic } from '../../core/api/public-listener.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import type { Upgrade } from '../websocket/upgrade.ts'
import type { App } from './app.ts'
import { removeBasePath } from './base-path.ts'

export interface Address {
  host: string
  port: number
}

/** How long requests that are under way may take to finish when the node stops. */
const DRAIN_MS = 2000
/** Longer than clients and load balancers keep an idle connection, so that they never reuse one being closed. */
const KEEP_ALIVE_MS = 75_000

/**
 * Java's client and `curl --http2` offer an upgrade to h2c with ordinary requests, and Node would hand those to
 * the `upgrade` listener too. Node 20 has no `shouldUpgradeCallback`, but it does read this property.
 */
class UpgradingOnlyToWebSocket extends IncomingMessage {
  get upgrade(): boolean {
    return this.headers.upgrade?.toLowerCase() === 'websocket'
  }
  set upgrade(_offered: boolean) {}
}

function explain(error: unknown, { host, port }: Address, flag: string): SetupError {
  const code = error instanceof Error && 'code' in error ? error.code : error
  if (code === 'EADDRINUSE') {
    return new SetupError(
      `Port ${port} on ${host} is already in use: stop what holds it, or choose another with ${flag}port.`,
    )
  }
  if (code === 'EACCES')
    return new SetupError(`This user may not listen on port ${port}: choose one above 1023 with ${flag}port.`)
  return new SetupError(
    `Cannot listen on ${host}:${port} (${code}): give ${flag}host an address of this machine.`,
  )
}

async function drain(server: Server, connections: Set<Socket>): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve))
  const idle = setInterval(() => server.closeIdleConnections(), 20)
  const late = setTimeout(() => {
    for (const connection of connections) connection.destroy()
  }, DRAIN_MS)
  await closed
  clearInterval(idle)
  clearTimeout(late)
}

/** Serves until the scope closes, and gives the server's URL. */
export const listen = Effect.fnUntraced(function* (
  address: Address,
  app: App,
  upgrade?: Upgrade,
): Effect.fn.Return<string, SetupError, Scope.Scope | ActiveConfig> {
  const flag = (yield* IsPublic) ? '--public-' : '--'
  // The adapter would otherwise replace Request and Response for the whole process.
  const server = createServer(
    {
      keepAliveTimeout: KEEP_ALIVE_MS,
      IncomingMessage: upgrade ? UpgradingOnlyToWebSocket : IncomingMessage,
    },
    getRequestListener(app.fetch, { overrideGlobalObjects: false }),
  )
  const connections = new Set<Socket>()
  server.on('connection', (connection) => {
    connections.add(connection)
    connection.once('close', () => connections.delete(connection))
  })
  const active = yield* ActiveConfig
  const beforeRouting = (request: IncomingMessage): void => removeBasePath(request, active.config)
  server.prependListener('request', beforeRouting)
  if (upgrade) server.on('upgrade', beforeRouting).on('upgrade', upgrade)

  yield* Effect.acquireRelease(
    Effect.tryPromise({
      try: () => once(server.listen(address), 'listening'),
      catch: (error) => explain(error, address, flag),
    }),
    () => Effect.promise(() => drain(server, connections)),
  )
  const bound = server.address()
  const host = address.host.includes(':') ? `[${address.host}]` : address.host
  return `http://${host}:${typeof bound === 'object' ? bound?.port : address.port}`
})
