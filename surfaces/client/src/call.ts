/** Turns a call of an API operation into an HTTP request, and sends it with retries. */
import {
  type Operation,
  type OperationName,
  type Output,
  operations,
  type Params,
  pathKeys,
} from '@turnkeep/contracts'
import { TurnkeepError } from './errors.ts'
import { type ApiRequest, exchange, notTurnkeepError } from './exchange.ts'
import { withRetries } from './retry.ts'
import type { Settings } from './settings.ts'

/** `crypto.randomUUID` is missing on pages that are not served over HTTPS. */
function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16))
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')
}

function pathSegment(key: string, value: unknown): string {
  // URL parsing drops an empty, "." or ".." segment, and the path would then name another operation.
  if (value === undefined || /^\.{0,2}$/.test(String(value))) {
    throw new TurnkeepError({ code: 'invalid_request', detail: `${key}: This must be an id or a name.` })
  }
  return encodeURIComponent(String(value))
}

export function requestFor(operation: Operation, params: Record<string, unknown>): ApiRequest {
  const { method } = operation
  const path = operation.path.replace(/\{(\w+)\}/g, (_, key: string) => pathSegment(key, params[key]))
  const inPath = pathKeys(operation)
  const rest = Object.entries(params).filter(([key, value]) => value !== undefined && !inPath.includes(key))
  const accept = 'application/json'
  if (method !== 'GET') return { method, path, accept, body: JSON.stringify(Object.fromEntries(rest)) }
  const query = String(
    new URLSearchParams(rest.map(([key, value]): [string, string] => [key, `${value ?? ''}`])),
  )
  return { method, path: query ? `${path}?${query}` : path, accept }
}

export async function fetchJson<T>(settings: Settings, request: ApiRequest): Promise<T> {
  let json = ''
  for await (const piece of exchange(settings, request)) json += piece
  try {
    return JSON.parse(json)
  } catch {
    throw notTurnkeepError(settings.url)
  }
}

export async function call<N extends OperationName>(
  settings: Settings,
  name: N,
  given: Params<N> | undefined,
): Promise<Output<N>> {
  const operation: Operation = operations[name]
  const params: Record<string, unknown> = { ...given }
  if (name === 'messages.send') params.id ??= newId()
  const request = requestFor(operation, params)
  const timeout = settings.timeout + (typeof params.wait === 'number' ? params.wait * 1000 : 0)

  return withRetries(settings, operation.method === 'GET' || operation.repeatable === true, () =>
    fetchJson({ ...settings, timeout }, request),
  )
}
