import { instantOf, parseDuration, quote } from '@turnkeep/contracts'
import { refuse } from '../../access/refusal.ts'

const MAX_DELAY_MS = 366 * 86_400_000

/** The milliseconds until `when`, which is a duration or an ISO time. With `timezone`, that may be a local one. Throws a refusal. */
export function delayOf(when: string, timezone?: string): number {
  const instant = instantOf(when, timezone)
  const delay = instant ? instant.getTime() - Date.now() : parseDuration(when)
  if (delay !== undefined && delay >= 0 && delay <= MAX_DELAY_MS) return delay
  throw refuse('invalid_request', `when: ${quote(when)} is no delay or ISO time within the next year.`)
}
