/**
 * The `fetch` that the vendors' SDKs are given. Node's own builds web streams for the request and the response, which
 * is a large share of the CPU for a short call. This one sends the request through the same global dispatcher, and so
 * over the same connections and any proxy, and leaves the response's body a Node stream.
 */
import { pipeline, type Readable, type Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import { type Dispatcher, getGlobalDispatcher, request, fetch as undiciFetch } from 'undici'
import { readStart, StreamedResponse } from './bodies.ts'
import { MAX_ERROR_BYTES } from './limits.ts'

const REDIRECT_STATUSES = [301, 302, 303, 307, 308]

/** For a server that compresses although it was asked not to. */
const decompressors = new Map<unknown, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

function toResponse({ statusCode, headers: received, body }: Dispatcher.ResponseData): Response {
  const decompress = decompressors.get(received['content-encoding'])
  const stream: Readable = decompress ? pipeline(body, decompress(), () => {}) : body
  // The constructor refuses a status above 599, which a server can send.
  const response = new StreamedResponse(stream, Math.min(statusCode, 599))
  for (const [name, value] of Object.entries(received)) response.headers.append(name, String(value))
  return response
}

/** undici gives up after five minutes of silence. The provider's own `timeout` decides instead. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 }

function fetchWithoutTimeouts(url: string | URL, init: RequestInit): Promise<Response> {
  const dispatcher = getGlobalDispatcher().compose(
    (dispatch) => (options, handler) => dispatch({ ...options, ...NO_TIMEOUTS }, handler),
  )
  return undiciFetch(url, { ...(init as object), dispatcher }) as Promise<Response>
}

async function send(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { method = 'GET', body, signal, redirect } = init
  if (typeof body !== 'string' || url instanceof Request) return fetch(url, init)
  const headers = Object.fromEntries(
    init.headers instanceof Headers ? init.headers : new Headers(init.headers),
  )
  headers['accept-encoding'] = 'identity'
  const answer = await request(url, { method, headers, body, signal, ...NO_TIMEOUTS })
  if (redirect === 'manual' || !REDIRECT_STATUSES.includes(answer.statusCode)) return toResponse(answer)
  // `fetch` has the rules for a redirect, such as which headers may go to another host. It starts again from `url`.
  void answer.body.dump()
  return fetchWithoutTimeouts(url, { ...init, headers })
}

/** Read a successful response with `bodyOf`. An error's body is cut short, because an SDK would read all of it. */
export const fetchForSdk: typeof fetch = async (url, init) => {
  const response = await send(url, init)
  if (response.ok) return response
  const { text } = await readStart(response, MAX_ERROR_BYTES)
  return new Response(text || null, { status: Math.min(response.status, 599), headers: response.headers })
}
