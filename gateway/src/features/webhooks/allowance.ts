import type { Effect } from 'effect'
import { RateLimiterMemory } from 'rate-limiter-flexible'
import type { Refusal } from '../../access/refusal.ts'
import { spendOrRefuse } from '../../core/api/rate-limit.ts'
import type { WebhookEntry } from './registry.ts'

/** Counts each webhook's requests in this process. */
export function createAllowance(): (webhook: WebhookEntry) => Effect.Effect<unknown, Refusal> {
  const byLimit = new Map<number, RateLimiterMemory>()
  return ({ id, settings: { requestsPerMinute } }) => {
    const limiter =
      byLimit.get(requestsPerMinute) ?? new RateLimiterMemory({ points: requestsPerMinute, duration: 60 })
    byLimit.set(requestsPerMinute, limiter)
    return spendOrRefuse(limiter, id, `This webhook takes ${requestsPerMinute} requests a minute.`)
  }
}
