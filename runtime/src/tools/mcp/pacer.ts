import { setTimeout as sleep } from 'node:timers/promises'

const MAX_BUSY_MS = 5
const PAUSE_MS = 15

/**
 * Keeps a server's flood of tiny lines or events to a quarter of the main thread. While the reader pauses, the pipe or
 * socket fills and the server has to wait, so nothing is lost or piles up.
 */
export function createFloodPacer(): { begin(): void; pauseIfDue(): Promise<void> } {
  let [busyMs, since] = [0, 0]
  return {
    /** Call this when input has arrived. The wait for it counts as a pause, so ordinary traffic is never held up. */
    begin() {
      busyMs = Math.max(0, busyMs - ((performance.now() - since) * MAX_BUSY_MS) / PAUSE_MS)
      since = performance.now()
    },
    async pauseIfDue() {
      busyMs += performance.now() - since
      if (busyMs > MAX_BUSY_MS) {
        busyMs = 0
        await sleep(PAUSE_MS)
      }
      since = performance.now()
    },
  }
}
