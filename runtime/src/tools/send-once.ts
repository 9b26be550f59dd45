/** Sends an HTTP request and, unlike `fetch`, reports whether a failed request could have reached the server. */
import { request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http'
import { request as httpsRequest } from 'node:https'

export interface SendOptions extends Pick<RequestOptions, 'method' | 'headers' | 'signal'> {
  body: unknown
  /** Makes the error to reject with. If `hadConnected` is false, the request certainly had no effect. */
  failure(hadConnected: boolean, error: NodeJS.ErrnoException): Error
}

/** Does not follow redirects. */
export function sendOnce(url: URL, { body, failure, ...options }: SendOptions): Promise<IncomingMessage> {
  const isSecure = url.protocol === 'https:'
  return new Promise((resolve, reject) => {
    let hasConnected = false
    // Each request gets a new connection. Reusing one that the server is just closing would look like a lost response.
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
