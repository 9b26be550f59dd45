import { Effect } from 'effect'
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible'
import { Refusal } from '../refusal.ts'
import type { Hook } from './registry.ts'

/** Counts each webhook's requests in this process. */
export function createAllowance(): (hook: Hook) => Effect.Effect<unknown, Refusal> {
  const byLimit = new Map<number, RateLimiterMemory>()
  return ({ id, settings: { requestsPerMinute } }) => {
    const limiter =
      byLimit.get(requestsPerMinute) ?? new RateLimiterMemory({ points: requestsPerMinute, duration: 60 })
    byLimit.set(requestsPerMinute, limiter)
    function tooMany(result: unknown): Refusal {
      const retryAfter = result instanceof RateLimiterRes ? Math.ceil(result.msBeforeNext / 1000) || 1 : 1
      const detail = `This webhook takes ${requestsPerMinute} requests a minute. Try again in ${retryAfter} s.`
      return new Refusal({ code: 'rate_limited', detail, retryAfter })
    }
    return Effect.tryPromise({ try: () => limiter.consume(id), catch: tooMany })
  }
}
