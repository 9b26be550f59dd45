import { principalId } from '@turnkeep/contracts'
import { Context, Effect, Layer } from 'effect'
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible'
import type { Caller } from '../../access/caller.ts'
import { Refusal } from '../../access/refusal.ts'
import { ActiveConfig } from '../node/node.ts'

export function spendOrRefuse(
  limiter: RateLimiterMemory,
  key: string,
  rule: string,
): Effect.Effect<void, Refusal> {
  function tooMany(result: unknown): Refusal {
    const retryAfter =
      result instanceof RateLimiterRes ? Math.max(1, Math.ceil(result.msBeforeNext / 1000)) : 1
    return new Refusal({ code: 'rate_limited', detail: `${rule} Try again in ${retryAfter} s.`, retryAfter })
  }
  return Effect.asVoid(Effect.tryPromise({ try: () => limiter.consume(key), catch: tooMany }))
}

function limitTo(perMinute: () => number): RateLimit['Service'] {
  const limiter = new RateLimiterMemory({ points: perMinute(), duration: 60 })
  return {
    spend({ tokenId, principal }) {
      if (tokenId === null) return Effect.void
      // An application can mint any number of tokens for one person, so a person's `user` tokens share one limit.
      const key = principal.role === 'user' ? principalId(principal) : tokenId
      limiter.points = perMinute()
      return spendOrRefuse(limiter, key, `A token may make ${perMinute()} requests a minute.`)
    },
  }
}

export class RateLimit extends Context.Service<
  RateLimit,
  { spend(caller: Caller): Effect.Effect<void, Refusal> }
>()('turnkeep/RateLimit') {
  static readonly layer: Layer.Layer<RateLimit, never, ActiveConfig> = Layer.effect(
    RateLimit,
    ActiveConfig.useSync((active) => limitTo(() => active.config.limits.requestsPerMinute)),
  )
}
