/** Errors in OpenAI's shape. */
import type { Receipt } from '@turnkeep/contracts'
import { Data } from 'effect'
import type { Refusal } from '../../access/refusal.ts'
import { type Exchange, jsonResponse, refusalHeaders } from '../../core/api/respond.ts'
import { forbidRetry, isRetryForbidden, retriesBlindly } from './retries.ts'

/** The message was accepted, and this response will not carry its reply. */
export class NoReply extends Data.TaggedError('NoReply')<{ status: number; code: string; detail: string }> {}

type Failure = Pick<NoReply, 'status' | 'code' | 'detail'>

interface OpenAiError {
  status: number
  /** `code` and `detail` repeat the error in the words of Turnkeep's own API. */
  body: { error: { message: string; type: string; code: string; param: null }; code: string; detail: string }
}

/**
 * Of the statuses that fit, 400 is the only one that no client retries. A stream has no status left to give, so the AI
 * SDK makes one up from `type` and `code`, and retries any code that has `rate_limit` in it.
 */
function toOpenAiError(exchange: Exchange, { status: ownStatus, code, detail }: Failure): OpenAiError {
  const mustLookFinal = isRetryForbidden(exchange) && retriesBlindly(exchange)
  const status = mustLookFinal ? 400 : ownStatus
  const error = {
    message: detail,
    type: status < 500 ? 'invalid_request_error' : 'server_error',
    code: mustLookFinal ? code.replace('rate_limited', 'throttled') : code,
    param: null,
  }
  return { status, body: { error, code, detail } }
}

export function renderRefusal(exchange: Exchange, refusal: Refusal): Response {
  const problem = refusal.toProblem()
  if (problem.status === 409) forbidRetry(exchange)
  const { status, body } = toOpenAiError(exchange, problem)
  return jsonResponse(exchange, body, status, refusalHeaders(refusal))
}

export function errorOfTurn(exchange: Exchange, { turnId }: Receipt, failure: Failure): OpenAiError {
  const { status, code, detail } = failure
  return toOpenAiError(exchange, { status, code, detail: `Turn ${turnId}: ${detail}` })
}

export function renderNoReply(exchange: Exchange, receipt: Receipt, failure: Failure): Response {
  const { status, body } = errorOfTurn(exchange, receipt, failure)
  return jsonResponse(exchange, body, status)
}
