/** An HTTP request that knows whether it could have arrived, which `fetch` does not tell. */
import { request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http'
import { request as httpsRequest } from 'node:https'

export interface Sending extends Pick<RequestOptions, 'method' | 'headers' | 'signal'> {
  body: unknown
  /** The error to reject with. Unless it had connected, the request certainly did nothing. */
  failure(hadConnected: boolean, error: NodeJS.ErrnoException): Error
}

/** It follows no redirect. */
export function sendOnce(url: URL, { body, failure, ...options }: Sending): Promise<IncomingMessage> {
  const isSecure = url.protocol === 'https:'
  return new Promise((resolve, reject) => {
    let hasConnected = false
    // A kept connection that the server is just closing fails like a lost answer, so each request has its own.
    const request = (isSecure ? httpsRequest : httpRequest)(url, { ...options, agent: false })
    request.once('socket', (socket) =>
      socket.once(isSecure ? 'secureConnect' : 'connect', () => {
        hasConnected = true
      }),
    )
    request.once('response', resolve).on('error', (error) => reject(failure(hasConnected, error)))
    request.end(body)
  })
}
