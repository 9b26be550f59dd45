import type { IncomingHttpHeaders, IncomingMessage } from 'node:http'
import { ToolRefusal } from '@turnkeep/contracts'
import { MAX_RESULT_BYTES } from '../presentation.ts'
import { reasonOfFailure, sendOnce } from '../send-once.ts'

export interface HttpResponse {
  status: number
  contentType: string
  retryAfter: string | undefined
  headers: IncomingHttpHeaders
  body: Buffer
  /** The body was longer than the limit, and this is its start. */
  cut: boolean
}

async function readResponse(response: IncomingMessage, maxBytes: number): Promise<HttpResponse> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    chunks.push(chunk)
    size += chunk.length
    if (size > maxBytes) break
  }
  const { statusCode: status = 0, headers } = response
  return {
    status,
    contentType: headers['content-type'] ?? '',
    retryAfter: headers['retry-after'],
    headers,
    body: Buffer.concat(chunks),
    cut: size > maxBytes,
  }
}

function failure(hadConnected: boolean, error: NodeJS.ErrnoException): Error {
  const reason = reasonOfFailure(error)
  return hadConnected
    ? new Error(`The connection broke before the service had answered (${reason}).`)
    : new ToolRefusal(`The service could not be reached (${reason}).`, { retryable: true })
}

export interface HttpRequest {
  method: string
  headers: Record<string, string>
  body?: string | undefined
  signal: AbortSignal
  /** Of the response's body. By default as many as a result can hold. */
  maxBytes?: number
}

/** Throws a `ToolRefusal` if no connection was made. It follows no redirect. */
export async function send(
  url: URL,
  { body, maxBytes = MAX_RESULT_BYTES, ...request }: HttpRequest,
): Promise<HttpResponse> {
  // Node states no length by itself for the body of a GET or a DELETE.
  const headers = { ...request.headers, ...(body && { 'content-length': Buffer.byteLength(body) }) }
  const response = await sendOnce(url, { ...request, headers, body, failure })
  return readResponse(response, maxBytes).catch((error: NodeJS.ErrnoException) =>
    Promise.reject(failure(true, error)),
  )
}

export function post(
  url: URL,
  headers: Record<string, string>,
  body: string,
  signal: AbortSignal,
): Promise<HttpResponse> {
  return send(url, { method: 'POST', headers, body, signal })
}
