/** What a service's answer says of a call: its result, that it had no effect, or that it may have had one. */
import { ToolRefusal, type ToolResult } from '@turnkeep/contracts'
import { resultOfBody } from '../body.ts'
import type { HttpResponse } from './send.ts'

/**
 * The service may accept the request later. For a repeated idempotency key, 409 means that the first try still runs.
 */
const RETRYABLE_STATUSES = [408, 409, 425, 429]
/** Like a 4xx, these mean that the service did nothing. After any other 3xx or 5xx, it may have done something. */
const NO_EFFECT_STATUSES = [301, 307, 308, 501]
/** What the model is told of an answer that has no body. */
const TELLING_HEADERS = ['location', 'content-type', 'content-length', 'etag', 'last-modified', 'allow']

export function resultOfResponse({ status, contentType, body, cut }: HttpResponse): ToolResult {
  const result = resultOfBody(body, contentType)
  if (cut) result.text = `[The service sent more than a result can hold. This is the start.]\n${result.text}`
  if (status === 202)
    return {
      text: `The service accepted the request (HTTP 202), and has yet to do it. ${result.text}`.trim(),
    }
  if (status < 300) return result
  const message = `The service answered HTTP ${status}. ${result.text}`.trim()
  if (RETRYABLE_STATUSES.includes(status)) throw new ToolRefusal(message, { retryable: true })
  if ((status >= 400 && status < 500) || NO_EFFECT_STATUSES.includes(status)) throw new ToolRefusal(message)
  throw new Error(message)
}

/** A REST API says some things only in headers: where a new thing is, and that a list has another page. */
export function withHeaderFacts(result: ToolResult, { status, headers }: HttpResponse): ToolResult {
  if (result.text === '') {
    const lines = TELLING_HEADERS.flatMap((name) => (headers[name] ? `${name}: ${headers[name]}` : []))
    return { text: [`The service answered HTTP ${status}, with no body.`, ...lines].join('\n') }
  }
  const [, next] = /<([^<>]*)>[^<]*\brel="?next\b/.exec(String(headers.link)) ?? []
  return next ? { ...result, text: `${result.text}\n\n[There is a next page: ${next}]` } : result
}
