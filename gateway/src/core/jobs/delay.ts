import { parseDuration, quote } from '@turnkeep/contracts'
import { z } from 'zod'
import { refuse } from '../../access/refusal.ts'

const MAX_DELAY_MS = 366 * 86_400_000
const IsoTime = z.iso.datetime({ offset: true })

/** The milliseconds until `when`, which is a duration or an ISO time. Throws a refusal. */
export function delayOf(when: string): number {
  const delay = IsoTime.safeParse(when).success ? Date.parse(when) - Date.now() : parseDuration(when)
  if (delay !== undefined && delay >= 0 && delay <= MAX_DELAY_MS) return delay
  throw refuse('invalid_request', `when: ${quote(when)} is no delay or ISO time within the next year.`)
}
