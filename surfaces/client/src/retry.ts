import { isTransient, type TurnkeepError } from './errors.ts'
import type { Settings } from './settings.ts'

const FIRST_BACKOFF_MS = 100
const MAX_BACKOFF_MS = 3000

export function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort)
      resolve()
    }, ms)
    function abort(): void {
      clearTimeout(timer)
      reject(signal?.reason)
    }
    signal?.addEventListener('abort', abort, { once: true })
  })
}

/**
 * The wait before the next try. It doubles, with jitter so that a restarted server's clients do not all return at
 * once.
 */
export function backoff(failures: number, { retryAfter = 0 }: TurnkeepError): number {
  const ceiling = Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS)
  return Math.max(retryAfter * 1000, ceiling * (0.5 + Math.random() / 2))
}

/** A call that is not `repeatable` is retried only after a rate limit, which refuses it before any work is done. */
export async function withRetries<T>(
  { signal, retryFor, onRetry }: Settings,
  repeatable: boolean,
  attempt: () => Promise<T>,
): Promise<T> {
  let deadline: number | undefined
  for (let failures = 0; ; failures++) {
    try {
      return await attempt()
    } catch (error) {
      if (!isTransient(error) || !(repeatable || error.code === 'rate_limited')) throw error
      deadline ??= performance.now() + retryFor
      const ms = backoff(failures, error)
      if (performance.now() + ms > deadline) throw error
      onRetry?.(error)
      await pause(ms, signal)
    }
  }
}
