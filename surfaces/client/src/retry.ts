import { isPassing, type TurnkeepError } from './errors.ts'
import type { Settings } from './settings.ts'

const FIRST_PAUSE_MS = 100
const LONGEST_PAUSE_MS = 3000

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

/** It doubles, with jitter so that a restarted server's clients do not all come back at once. */
export function backoff(failures: number, { retryAfter = 0 }: TurnkeepError): number {
  const ceiling = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS)
  return Math.max(retryAfter * 1000, ceiling * (0.5 + Math.random() / 2))
}

/** What is not `repeatable` is tried again only after the rate limit, which refuses before any work. */
export async function retrying<T>(
  { signal, retryFor, onRetry }: Settings,
  repeatable: boolean,
  attempt: () => Promise<T>,
): Promise<T> {
  let deadline: number | undefined
  for (let failures = 0; ; failures++) {
    try {
      return await attempt()
    } catch (error) {
      if (!isPassing(error) || !(repeatable || error.code === 'rate_limited')) throw error
      deadline ??= performance.now() + retryFor
      const ms = backoff(failures, error)
      if (performance.now() + ms > deadline) throw error
      onRetry?.(error)
      await pause(ms, signal)
    }
  }
}
