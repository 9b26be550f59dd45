/** A POST that knows whether it could have arrived, which `fetch` does not tell. */
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { ToolRefusal } from '@turnkeep/contracts'
import { LARGEST_RESULT_BYTES } from '../presentation.ts'

export interface Answer {
  status: number
  contentType: string
  retryAfter: string | undefined
  body: Buffer
  /** The body was longer than a result may be, and this is its start. */
  cut: boolean
}

async function readAnswer(response: IncomingMessage): Promise<Answer> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    chunks.push(chunk)
    size += chunk.length
    if (size > LARGEST_RESULT_BYTES) break
  }
  const { statusCode: status = 0, headers } = response
  return {
    status,
    contentType: headers['content-type'] ?? '',
    retryAfter: headers['retry-after'],
    body: Buffer.concat(chunks),
    cut: size > LARGEST_RESULT_BYTES,
  }
}

/** Throws a `ToolRefusal` if no connection was made. It follows no redirect. */
export function post(
  url: URL,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal,
): Promise<Answer> {
  const isSecure = url.protocol === 'https:'
  return new Promise((resolve, reject) => {
    let connected = false
    // A kept connection that the server is just closing fails like a lost answer, so each call has its own.
    const request = (isSecure ? httpsRequest : httpRequest)(url, {
      method: 'POST',
      headers,
      signal,
      agent: false,
    })
    request.once('socket', (socket) =>
      socket.once(isSecure ? 'secureConnect' : 'connect', () => {
        connected = true
      }),
    )
    function fail(error: NodeJS.ErrnoException): void {
      const sign = error.code ?? error.name
      if (connected) reject(new Error(`The connection broke before the service had answered (${sign}).`))
      else reject(new ToolRefusal(`The service could not be reached (${sign}).`, { retryable: true }))
    }
    request.on('error', fail).once('response', (response) => void readAnswer(response).then(resolve, fail))
    request.end(body)
  })
}
