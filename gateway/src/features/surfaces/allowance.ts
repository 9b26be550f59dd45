import { Effect } from 'effect'
import { RateLimiterMemory } from 'rate-limiter-flexible'

export interface Allowance {
  /** Undefined while the sender is within their limit. `isFirst` holds once a minute. */
  spend(sender: string): Effect.Effect<{ isFirst: boolean; text: string } | undefined>
}

export function createAllowance(perMinute: number): Allowance {
  const limiter = new RateLimiterMemory({ points: perMinute, duration: 60 })
  return {
    spend: (sender) =>
      Effect.promise(async () => {
        const { consumedPoints, msBeforeNext } = await limiter.penalty(sender)
        if (consumedPoints <= perMinute) return undefined
        const text = `You have sent more than ${perMinute} messages in a minute. This one is not taken, nor any other in the next ${Math.ceil(msBeforeNext / 1000)} s.`
        return { isFirst: consumedPoints === perMinute + 1, text }
      }),
  }
}
