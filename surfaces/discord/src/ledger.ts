/**
 * Discord resets the token of a bot that starts over 1,000 sessions in a day. Each start is written down before it is
 * made, so the pauses hold through a crash loop and across gateways. They allow about 600 a day.
 */
import type { SurfaceContext } from '@turnkeep/contracts'
import { z } from 'zod'

const HOUR_MS = 3_600_000
/** Discord's own least. */
const SHORTEST_PAUSE_MS = 5000
const LONGEST_PAUSE_MS = 300_000
/** In an hour. Someone who is setting up restarts often. */
const QUICK_STARTS = 20

const Ledger = z.object({ starts: z.array(z.number()) }).catch({ starts: [] })

type State = SurfaceContext['state']

/** How long after `now` the next session may start. */
export function pauseAfter(starts: number[], now: number): number {
  const recent = starts.filter((start) => start > now - HOUR_MS)
  const pause = Math.min(SHORTEST_PAUSE_MS * 2 ** Math.max(0, recent.length - QUICK_STARTS), LONGEST_PAUSE_MS)
  // Another gateway's clock may be ahead.
  return Math.max(0, Math.min(pause, (recent.at(-1) ?? 0) + pause - now))
}

export async function readStarts(state: State): Promise<number[]> {
  return Ledger.parse(await state.read()).starts
}

export async function recordStart(state: State, earlier: number[]): Promise<void> {
  const now = Date.now()
  await state.write({ starts: [...earlier.filter((start) => start > now - HOUR_MS), now] })
}
