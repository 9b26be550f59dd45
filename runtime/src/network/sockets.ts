/**
 * Opens connections through a proxy. The usual proxy agents pass a proxy's refusal on as if the server had sent it.
 * Here it is an error that names the proxy, so a caller also knows that its request was never sent.
 */
import { once } from 'node:events'
import { request } from 'node:http'
import { connect, isIP, type Socket } from 'node:net'
import { type ConnectionOptions, connect as connectTls } from 'node:tls'
import { explainConnectionFailure, PROXY_ERROR_CODE } from '@turnkeep/contracts'
import { hostOf, isSecure, portOf } from './no-proxy.ts'
import { currentProxySettings, type ProxyServer } from './proxies.ts'

const CONNECT_TIMEOUT_MS = 10_000
/** Proxies and firewalls drop a connection that stays silent. */
const KEEP_ALIVE_DELAY_MS = 60_000

/** The message is a clause that names the cause and its fix, and holds no credential. */
export class ProxyError extends Error {
  override readonly name = 'ProxyError'
  readonly code: string = PROXY_ERROR_CODE
  /** The proxy's answer, if it gave one. */
  readonly status: number | undefined

  constructor({ url, variable }: ProxyServer, problem: string, status?: number) {
    super(`the proxy ${url ? `${url.host} ` : ''}in ${variable} ${problem}`)
    this.status = status
  }
}

export function proxyRefusal(proxy: ProxyServer, target: string, status: number): ProxyError {
  const problem =
    status === 407
      ? proxy.headers['proxy-authorization']
        ? 'refuses the user and password (HTTP 407): correct them, and check that it takes Basic authentication'
        : 'wants a user and password (HTTP 407): write it as http://USER:PASSWORD@HOST:PORT'
      : status >= 500
        ? `could not reach ${target} (HTTP ${status}): check the address, or list the host in NO_PROXY`
        : `refuses to connect to ${target} (HTTP ${status}): have it allowed there, or list the host in NO_PROXY`
  return new ProxyError(proxy, problem, status)
}

export interface SocketOptions {
  signal?: AbortSignal | undefined
  /** The proxy is asked for this address in place of the URL's host. The certificate must still name the host. */
  address?: string | undefined
  tls?: ConnectionOptions
}

/** Waits for an event of a connection that is being set up, and ends the connection if the event does not come. */
async function reach(socket: Socket, event: Promise<unknown>, signal?: AbortSignal): Promise<Socket> {
  const abort = (): void => void socket.destroy(Object.assign(new Error('aborted'), { code: 'ABORT_ERR' }))
  const timer = setTimeout(
    () => socket.destroy(Object.assign(new Error('connect ETIMEDOUT'), { code: 'ETIMEDOUT' })),
    CONNECT_TIMEOUT_MS,
  )
  // An error between two steps finds the socket closed at the next one, and must not end the process.
  socket.on('error', () => {})
  signal?.addEventListener('abort', abort)
  if (signal?.aborted) abort()
  try {
    await event
    return socket
  } catch (error) {
    socket.destroy()
    throw error
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
  }
}

function secure(socket: Socket, url: URL, { signal, tls }: SocketOptions): Promise<Socket> {
  const host = hostOf(url)
  const servername = isIP(host) ? undefined : host
  const secured = connectTls({ ...tls, socket, host, servername, ALPNProtocols: ['http/1.1'] })
  return reach(secured, once(secured, 'secureConnect'), signal)
}

async function connectDirectly(url: URL, { signal }: SocketOptions): Promise<Socket> {
  const socket = connect({
    host: hostOf(url),
    port: portOf(url),
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: KEEP_ALIVE_DELAY_MS,
  })
  await reach(socket, once(socket, 'connect'), signal)
  return isSecure(url) ? secure(socket, url, { signal }) : socket
}

const reasonOf = (error: NodeJS.ErrnoException): string =>
  explainConnectionFailure(error) ?? error.code ?? error.name

/** A connection to the proxy itself. Plain HTTP is sent over it as it is, since many proxies tunnel only to port 443. */
export async function connectToProxy(proxy: ProxyServer, { signal }: SocketOptions = {}): Promise<Socket> {
  if (!proxy.url) throw new ProxyError(proxy, 'must look like http://HOST:PORT, and cannot be a SOCKS proxy')
  return connectDirectly(proxy.url, { signal }).catch((error) => {
    throw signal?.aborted ? error : new ProxyError(proxy, `cannot be reached (${reasonOf(error)})`)
  })
}

/** A connection to the URL's host through the proxy, with TLS if the URL has it. */
export async function openTunnel(proxy: ProxyServer, url: URL, options: SocketOptions = {}): Promise<Socket> {
  const { signal, address = hostOf(url) } = options
  const target = `${isIP(address) === 6 ? `[${address}]` : address}:${portOf(url)}`
  const socket = await connectToProxy(proxy, options)
  const headers = { ...proxy.headers, host: target, connection: 'keep-alive' }
  const asking = request({ method: 'CONNECT', path: target, headers, createConnection: () => socket }).end()
  const answered = once(asking, 'connect').then(
    ([{ statusCode }]) => {
      if (statusCode < 200 || statusCode > 299) throw proxyRefusal(proxy, target, statusCode)
    },
    (error) => {
      throw signal?.aborted
        ? error
        : new ProxyError(proxy, `gave no answer for ${target} (${reasonOf(error)})`)
    },
  )
  await reach(socket, answered, signal)
  return isSecure(url) ? secure(socket, url, options) : socket
}

/** A connection to the URL's host, with TLS if the URL has it: through the proxy, unless `NO_PROXY` covers the host. */
export function openSocket(url: URL, settings = currentProxySettings()): Promise<Socket> {
  const proxy = settings?.proxyFor(url)
  return proxy ? openTunnel(proxy, url) : connectDirectly(url, {})
}
