/** Sends an HTTP request and, unlike `fetch`, reports whether a failed request could have reached the server. */
import { request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { explainConnectionFailure } from '@turnkeep/contracts'
import { createAgent } from '../network/agent.ts'
import { proxyFor } from '../network/proxies.ts'
import { proxyRefusal } from '../network/sockets.ts'

export interface SendOptions extends Pick<RequestOptions, 'method' | 'headers' | 'signal'> {
  body: unknown
  /** Makes the error to reject with. If `hadConnected` is false, the request certainly had no effect. */
  failure(hadConnected: boolean, error: NodeJS.ErrnoException): Error
}

/** Why a connection failed, in a word or a clause that holds no credential. */
export function reasonOfFailure(error: NodeJS.ErrnoException): string {
  return explainConnectionFailure(error) ?? error.code ?? error.name
}

/** Does not follow redirects. */
export function sendOnce(url: URL, { body, failure, ...options }: SendOptions): Promise<IncomingMessage> {
  const isSecure = url.protocol === 'https:'
  const proxy = proxyFor(url)
  return new Promise((resolve, reject) => {
    let hasConnected = false
    // Each request gets a new connection. Reusing one that the server is just closing would look like a lost response.
    const agent = proxy ? createAgent(url.protocol, {}, { signal: options.signal }) : false
    const request = (isSecure ? httpsRequest : httpRequest)(url, { ...options, agent })
    request.once('socket', (socket) => {
      // A socket through a proxy is handed over only once it is connected.
      hasConnected = proxy !== undefined
      socket.once(isSecure ? 'secureConnect' : 'connect', () => {
        hasConnected = true
      })
    })
    request.once('response', (response) => {
      if (!proxy || isSecure || response.statusCode !== 407) return resolve(response)
      reject(failure(false, proxyRefusal(proxy, url.host, 407)))
      request.destroy()
    })
    request.on('error', (error) => reject(failure(hasConnected, error)))
    request.end(body)
  })
}
