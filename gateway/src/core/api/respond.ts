/** Responses are written straight to Node's `ServerResponse`, which saves the cost of a web stream for each. */
import { finished } from 'node:stream'
import type { HttpBindings } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Context } from 'hono'
import type { Refusal } from '../../access/refusal.ts'

/** One HTTP request and its response. */
export type Exchange = Context<{ Bindings: HttpBindings }>

/** How long a client may go on sending a body that has already been answered. */
const LINGER_MS = 10_000

export function jsonResponse(
  { env: { incoming, outgoing } }: { env: HttpBindings },
  body: unknown,
  status = 200,
  headers: Record<string, string> = {},
): Response {
  // A stream that has begun can only be broken off.
  if (outgoing.headersSent) {
    outgoing.destroy()
    return RESPONSE_ALREADY_SENT
  }
  const text = JSON.stringify(body)
  const length = Buffer.byteLength(text)
  outgoing.writeHead(status, { 'content-type': 'application/json', 'content-length': length, ...headers })
  if (incoming.complete) outgoing.end(text)
  else {
    // Closing on unread data resets the connection, and a client that is still writing never reads its answer.
    outgoing.write(text)
    const late = setTimeout(() => outgoing.destroy(), LINGER_MS)
    finished(incoming.resume(), () => {
      clearTimeout(late)
      outgoing.end()
    })
  }
  return RESPONSE_ALREADY_SENT
}

export function refusalHeaders({ code, retryAfter }: Refusal): Record<string, string> {
  return {
    ...(retryAfter && { 'retry-after': String(retryAfter) }),
    ...(code === 'unauthorized' && { 'www-authenticate': 'Bearer' }),
  }
}

export function problemResponse(exchange: { env: HttpBindings }, refusal: Refusal): Response {
  const problem = refusal.toProblem()
  const headers = { 'content-type': 'application/problem+json', ...refusalHeaders(refusal) }
  return jsonResponse(exchange, problem, problem.status, headers)
}
