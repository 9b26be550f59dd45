/**
 * Limits how often the bot starts a session, since Discord resets the token of a bot that starts over 1,000 in a day.
 * Each start is stored before it is made, so the limit also applies in a crash loop and across gateways. It allows
 * about 600 a day.
 */
import type { SurfaceContext } from '@turnkeep/contracts'
import { z } from 'zod'

const HOUR_MS = 3_600_000
/** Discord's own minimum between two starts. */
const MIN_PAUSE_MS = 5000
const MAX_PAUSE_MS = 300_000
/** This many starts in an hour get the shortest pause, since someone who is setting up restarts often. */
const MAX_QUICK_STARTS = 20

const StoredStarts = z.object({ starts: z.array(z.number()) }).catch({ starts: [] })

type State = SurfaceContext['state']

/** How long after `now` the next session may start. */
export function pauseAfter(starts: number[], now: number): number {
  const recent = starts.filter((start) => start > now - HOUR_MS)
  const pause = Math.min(MIN_PAUSE_MS * 2 ** Math.max(0, recent.length - MAX_QUICK_STARTS), MAX_PAUSE_MS)
  // Another gateway's clock may be ahead.
  return Math.max(0, Math.min(pause, (recent.at(-1) ?? 0) + pause - now))
}

export async function readStarts(state: State): Promise<number[]> {
  return StoredStarts.parse(await state.read()).starts
}

export async function recordStart(state: State, earlier: number[]): Promise<void> {
  const now = Date.now()
  await state.write({ starts: [...earlier.filter((start) => start > now - HOUR_MS), now] })
}
