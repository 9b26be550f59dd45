/** One HTTP request. It fails with a `TurnkeepError`, or with the reason of the caller's signal. */
import { API_PREFIX, type ProblemCode } from '@turnkeep/contracts'
import { type ErrorCode, TurnkeepError } from './errors.ts'
import type { Settings } from './settings.ts'

export interface ApiRequest {
  method: string
  path: string
  body?: string
  accept: 'application/json' | 'text/event-stream'
}

/** The error code for each HTTP status that a proxy may answer with. */
const PROXY_CODES: Record<number, ErrorCode> = {
  408: 'unavailable',
  413: 'too_large',
  429: 'rate_limited',
  502: 'unavailable',
  503: 'unavailable',
  504: 'unavailable',
}

export function notTurnkeepError(url: string, status?: number): TurnkeepError {
  const detail = `${url} did not answer as Turnkeep does${status ? ` (HTTP ${status})` : ''}. Check the URL.`
  return new TurnkeepError({ code: 'bad_response', detail, status })
}

/** Parses an error response. It accepts a code that this client does not know, as a newer server may send one. */
export function readProblem(json: string): TurnkeepError | undefined {
  try {
    const problem: { code: ProblemCode; detail: unknown; status: number } = JSON.parse(json)
    const { code, detail } = problem
    if (typeof code !== 'string' || typeof detail !== 'string') return undefined
    return new TurnkeepError({ ...problem, detail })
  } catch {
    return undefined
  }
}

function secondsToWait(header: string | null): number | undefined {
  if (!header) return undefined
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000
  return seconds >= 0 ? seconds : undefined
}

function errorFromResponse(url: string, { status, headers }: Response, body: string): TurnkeepError {
  const problem = readProblem(body)
  const code = problem?.code ?? PROXY_CODES[status]
  if (!code) return notTurnkeepError(url, status)
  const detail = problem?.detail ?? `A proxy in front of ${url} answered with HTTP ${status}.`
  const retryAfter = secondsToWait(headers.get('retry-after')) ?? problem?.retryAfter
  return new TurnkeepError({ code, detail, status, retryAfter })
}

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  if (error.cause) return reasonOf(error.cause)
  return error.message || ('code' in error ? String(error.code) : error.name)
}

/** Yields an empty string once the response's headers show success, and then the body in pieces as they arrive. */
export async function* exchange(settings: Settings, request: ApiRequest): AsyncGenerator<string, void> {
  const { url, signal, timeout } = settings
  const { method, path, body, accept } = request
  signal?.throwIfAborted()
  const connection = new AbortController()
  const abortConnection = (): void => connection.abort()
  signal?.addEventListener('abort', abortConnection)

  /** Only time spent waiting for the network counts, so a slow reader is not mistaken for a dead server. */
  async function withSilenceTimeout<T>(next: Promise<T>): Promise<T> {
    const timer = setTimeout(abortConnection, timeout)
    try {
      return await next
    } catch (cause) {
      signal?.throwIfAborted()
      const reason = connection.signal.aborted ? `silent for ${timeout / 1000} s` : reasonOf(cause)
      const detail = `Cannot reach Turnkeep at ${url} (${reason}). Check that it is running.`
      throw new TurnkeepError({ code: 'unreachable', detail }, { cause })
    } finally {
      clearTimeout(timer)
    }
  }

  try {
    const headers = { ...settings.headers, accept, ...(body && { 'content-type': 'application/json' }) }
    const init = { method, headers, body, redirect: 'manual', signal: connection.signal } as const
    const response = await withSilenceTimeout(settings.fetch(url + API_PREFIX + path, init))
    if (!response.ok) throw errorFromResponse(url, response, await withSilenceTimeout(response.text()))
    if (!response.body || !response.headers.get('content-type')?.startsWith(accept)) {
      throw notTurnkeepError(url, response.status)
    }
    const [reader, utf8] = [response.body.getReader(), new TextDecoder()]
    yield ''
    for (
      let piece = await withSilenceTimeout(reader.read());
      !piece.done;
      piece = await withSilenceTimeout(reader.read())
    ) {
      yield utf8.decode(piece.value, { stream: true })
    }
  } finally {
    signal?.removeEventListener('abort', abortConnection)
    abortConnection()
  }
}
