import { Effect } from 'effect'
import { RateLimiterMemory } from 'rate-limiter-flexible'

export interface SenderRateLimit {
  /**
   * Counts a message. Undefined while the sender is within the limit. `isFirst` marks the first excess in a minute.
   */
  count(sender: string): Effect.Effect<{ isFirst: boolean; text: string } | undefined>
}

export function createSenderRateLimit(perMinute: number): SenderRateLimit {
  const limiter = new RateLimiterMemory({ points: perMinute, duration: 60 })
  return {
    count: (sender) =>
      Effect.promise(async () => {
        const { consumedPoints, msBeforeNext } = await limiter.penalty(sender)
        if (consumedPoints <= perMinute) return undefined
        const text = `You have sent more than ${perMinute} messages in a minute. This one is not taken, nor any other in the next ${Math.ceil(msBeforeNext / 1000)} s.`
        return { isFirst: consumedPoints === perMinute + 1, text }
      }),
  }
}
