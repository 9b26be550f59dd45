/** Decides which of a schedule's past due times still run, and which count as missed. */
import { dueTimes, type MissedPolicy, type Timing } from '@turnkeep/contracts'

/** Under the policy `skip`, a due time that is older than this counts as missed. */
const GRACE_MS = 60_000
export const MAX_OPEN_RUNS = 10
/** Limits one transaction's work after a long outage. The remaining times stay due. */
const MAX_DUE_TIMES_AT_ONCE = 500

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
    if (due.push(next) < MAX_DUE_TIMES_AT_ONCE) continue
    const [kept] = due.splice(-MAX_OPEN_RUNS)
    return { missed: due, run: [], next: kept ?? next }
  }
  const isOnTime = now.getTime() - (due.at(-1)?.getTime() ?? 0) <= GRACE_MS
  const toRun = { all: MAX_OPEN_RUNS, once: 1, skip: Number(isOnTime) }[policy]
  const run = due.splice(Math.max(0, due.length - toRun))
  return { missed: due, run, next: next ?? null }
}
