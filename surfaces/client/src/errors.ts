import type { ProblemCode } from '@turnkeep/contracts'

/** The server's error codes, and two for when no answer came from Turnkeep. */
export type ErrorCode = ProblemCode | 'unreachable' | 'bad_response'

export interface Failure {
  code: ErrorCode
  detail: string
  status?: number
  retryAfter?: number
}

export class TurnkeepError extends Error {
  override readonly name = 'TurnkeepError'
  readonly code: ErrorCode
  /** What is wrong and what to do about it. It is also the message. */
  readonly detail: string
  /** The HTTP status, if an answer came. */
  readonly status: number | undefined
  /** The seconds that the server asked the client to wait. */
  readonly retryAfter: number | undefined

  constructor({ code, detail, status, retryAfter }: Failure, options?: ErrorOptions) {
    super(detail, options)
    this.code = code
    this.detail = detail
    this.status = status
    this.retryAfter = retryAfter
  }
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): error is TurnkeepError {
  return error instanceof TurnkeepError && ['unreachable', 'unavailable', 'rate_limited'].includes(error.code)
}
