import type { IncomingMessage } from 'node:http'
import { ToolRefusal } from '@turnkeep/contracts'
import { MAX_RESULT_BYTES } from '../presentation.ts'
import { reasonOfFailure, sendOnce } from '../send-once.ts'

export interface HttpResponse {
  status: number
  contentType: string
  retryAfter: string | undefined
  /** Its `WWW-Authenticate` header. */
  challenge: string | undefined
  body: Buffer
  /** The body was longer than a result may be, and this is its start. */
  cut: boolean
}

async function readResponse(response: IncomingMessage): Promise<HttpResponse> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    chunks.push(chunk)
    size += chunk.length
    if (size > MAX_RESULT_BYTES) break
  }
  const { statusCode: status = 0, headers } = response
  return {
    status,
    contentType: headers['content-type'] ?? '',
    retryAfter: headers['retry-after'],
    challenge: headers['www-authenticate'],
    body: Buffer.concat(chunks),
    cut: size > MAX_RESULT_BYTES,
  }
}

function failure(hadConnected: boolean, error: NodeJS.ErrnoException): Error {
  const reason = reasonOfFailure(error)
  return hadConnected
    ? new Error(`The connection broke before the service had answered (${reason}).`)
    : new ToolRefusal(`The service could not be reached (${reason}).`, { retryable: true })
}

/** Throws a `ToolRefusal` if no connection was made. It follows no redirect. */
export async function post(
  url: URL,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const response = await sendOnce(url, { method: 'POST', headers, body, signal, failure })
  return readResponse(response).catch((error: NodeJS.ErrnoException) => Promise.reject(failure(true, error)))
}
