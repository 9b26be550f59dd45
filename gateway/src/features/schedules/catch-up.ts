/** Which of a schedule's due times run and which are missed, given the time. */
import { dueTimes, type MissedPolicy, type Timing } from '@turnkeep/contracts'

/** A due time that is older than this was missed. */
const GRACE_MS = 60_000
export const MAX_OPEN_RUNS = 10
/** Bounds one transaction's work after a long outage. The rest stays due. */
const MAX_AT_ONCE = 500

export interface CatchUp {
  missed: Date[]
  run: Date[]
  next: Date | null
}

export function catchUp(timing: Timing, policy: MissedPolicy, first: Date, now: Date): CatchUp {
  const later = dueTimes(timing, first)
  const due: Date[] = []
  let next: Date | undefined = first
  for (; next && next <= now; next = later.next().value) {
    if (due.push(next) < MAX_AT_ONCE) continue
    const [kept] = due.splice(-MAX_OPEN_RUNS)
    return { missed: due, run: [], next: kept ?? next }
  }
  const isOnTime = now.getTime() - (due.at(-1)?.getTime() ?? 0) <= GRACE_MS
  const toRun = { all: MAX_OPEN_RUNS, once: 1, skip: Number(isOnTime) }[policy]
  const run = due.splice(Math.max(0, due.length - toRun))
  return { missed: due, run, next: next ?? null }
}
