/** How a call to a platform can fail, and whether its delivery is then retried. */
import { type DeliverySettings, formatDuration, messageOf } from '@turnkeep/contracts'
import { Data, Effect } from 'effect'
import { z } from 'zod'

const MAX_BACKOFF_MS = 300_000
/** Keeps a platform that always answers "retry now" from being called in a tight loop. */
const MIN_RETRY_WAIT_MS = 100

export class DeliveryError extends Data.TaggedError('DeliveryError')<{
  reason: string
  /** True if the platform refused the call, so that nothing was posted. Otherwise the outcome is unknown. */
  isRefusal: boolean
  retryAfterMs?: number | undefined
}> {
  get isFinal(): boolean {
    return this.isRefusal && this.retryAfterMs === undefined
  }
}

/**
 * Recognises a `SurfaceRefusal` by its shape, because another installed copy of Turnkeep may have defined the class.
 */
const SurfaceRefusalShape = z.object({
  name: z.literal('SurfaceRefusal'),
  // A Retry-After that could not be read still means "later".
  retryAfterMs: z.number().optional().catch(1000),
})

export function toDeliveryError(error: unknown): DeliveryError {
  const { success, data } = SurfaceRefusalShape.safeParse(error)
  return new DeliveryError({ reason: messageOf(error), isRefusal: success, retryAfterMs: data?.retryAfterMs })
}

/** Calls a platform, and aborts the call after `timeoutMs`. */
export function callSurface<A>(
  timeoutMs: number,
  call: (signal: AbortSignal) => Promise<A> | A,
): Effect.Effect<A, DeliveryError> {
  const reason = `The surface did not answer within ${formatDuration(timeoutMs)}.`
  return Effect.tryPromise({ try: async (signal) => call(signal), catch: toDeliveryError }).pipe(
    Effect.timeoutOrElse({
      duration: timeoutMs,
      orElse: () => new DeliveryError({ reason, isRefusal: false }),
    }),
  )
}

export function expiryMessage({ expires }: DeliverySettings): string {
  return `It could not be sent within ${formatDuration(expires)}.`
}

export type RetryDecision = { failures: number; error: string } & ({ status: 'dead' } | { waitMs: number })

/**
 * Decides between a retry and a dead letter. A Retry-After does not count as a failure, so only `expires` limits such
 * retries. The back-off comes from the stored count of failures, since another node may make the next try.
 */
export function decideRetry(
  { reason: error, isRefusal, retryAfterMs }: DeliveryError,
  { failures: earlierFailures, ageMs }: { failures: number; ageMs: number },
  settings: DeliverySettings,
): RetryDecision {
  const failures = retryAfterMs === undefined ? earlierFailures + 1 : earlierFailures
  if (retryAfterMs === undefined && (isRefusal || failures >= settings.tries))
    return { status: 'dead', failures, error }
  const waitMs =
    retryAfterMs === undefined
      ? Math.min(settings.backoff * 2 ** earlierFailures, Math.max(settings.backoff, MAX_BACKOFF_MS))
      : Math.max(retryAfterMs, MIN_RETRY_WAIT_MS)
  if (ageMs + waitMs < settings.expires) return { waitMs, failures, error }
  return { status: 'dead', failures, error: `${expiryMessage(settings)} ${error}` }
}
