import { STATUS_CODES } from 'node:http'
import { type Problem, type ProblemCode, problemStatus, quote } from '@turnkeep/contracts'
import { Data } from 'effect'

/**
 * A request that will not be served, with a sentence for whoever sent it. It is thrown in an async function, where
 * it also rolls the transaction back, and yielded in an Effect. See "Errors" in the gateway's README.
 */
export class Refusal extends Data.TaggedError('Refusal')<{
  code: ProblemCode
  detail: string
  retryAfter?: number
}> {
  toProblem(): Problem {
    const { code, detail, retryAfter } = this
    const status = problemStatus[code]
    return { code, status, title: STATUS_CODES[status] ?? '', detail, ...(retryAfter && { retryAfter }) }
  }
}

export function refuse(code: ProblemCode, detail: string): Refusal {
  return new Refusal({ code, detail })
}

/** Also for what exists but is not the caller's to see. */
export function notFound(what: string, id: string): Refusal {
  return refuse(
    'not_found',
    `This token sees no ${what} with the id ${quote(id)}. Check the id and the token.`,
  )
}

export function unavailable(reason: string): Refusal {
  return new Refusal({ code: 'unavailable', detail: `${reason} Try again shortly.`, retryAfter: 1 })
}
