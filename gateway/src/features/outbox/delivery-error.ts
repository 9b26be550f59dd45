/** How a call to a platform fails, and what that means for a delivery. */
import { type DeliverySettings, formatDuration, messageOf } from '@turnkeep/contracts'
import { Data, Effect } from 'effect'
import { z } from 'zod'

const LONGEST_BACKOFF_MS = 300_000
/** So that a platform that always says "now" is not called in a tight loop. */
const SHORTEST_WAIT_MS = 100

export class DeliveryError extends Data.TaggedError('DeliveryError')<{
  reason: string
  /** A refusal says that nothing was posted. */
  isRefusal: boolean
  retryAfterMs?: number | undefined
}> {
  get isFinal(): boolean {
    return this.isRefusal && this.retryAfterMs === undefined
  }
}

/** By shape, because another installed copy of Turnkeep may have defined the class. */
const Refused = z.object({
  name: z.literal('SurfaceRefusal'),
  // A Retry-After that could not be read still means "later".
  retryAfterMs: z.number().optional().catch(1000),
})

export function toDeliveryError(error: unknown): DeliveryError {
  const { success, data } = Refused.safeParse(error)
  return new DeliveryError({ reason: messageOf(error), isRefusal: success, retryAfterMs: data?.retryAfterMs })
}

/** A call to a platform, which is aborted when its time is up. */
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

export function expiry({ expires }: DeliverySettings): string {
  return `It could not be sent within ${formatDuration(expires)}.`
}

export type Verdict = { failures: number; error: string } & ({ status: 'dead' } | { waitMs: number })

/** Being told to wait is no failure: only expiry bounds it. */
export function judge(
  { reason: error, isRefusal, retryAfterMs }: DeliveryError,
  { failures: before, ageMs }: { failures: number; ageMs: number },
  settings: DeliverySettings,
): Verdict {
  const failures = retryAfterMs === undefined ? before + 1 : before
  if (retryAfterMs === undefined && (isRefusal || failures >= settings.tries))
    return { status: 'dead', failures, error }
  const waitMs =
    retryAfterMs === undefined
      ? Math.min(settings.backoff * 2 ** before, Math.max(settings.backoff, LONGEST_BACKOFF_MS))
      : Math.max(retryAfterMs, SHORTEST_WAIT_MS)
  if (ageMs + waitMs < settings.expires) return { waitMs, failures, error }
  return { status: 'dead', failures, error: `${expiry(settings)} ${error}` }
}
