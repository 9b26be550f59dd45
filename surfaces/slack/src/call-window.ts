const MINUTE_MS = 60_000

/** Allows so many calls within any minute. */
export class CallWindow {
  readonly #perMinute: number
  #calls: number[] = []

  constructor(perMinute: number) {
    this.#perMinute = perMinute
  }

  /**
   * Counts a call and returns 0, or else the milliseconds to wait. The wait lasts until half of the calls are free
   * again: a read of several pages that got only one would fail each time, and use up that one.
   */
  take(now = performance.now()): number {
    this.#calls = this.#calls.filter((at) => at > now - MINUTE_MS)
    if (this.#calls.length < this.#perMinute) {
      this.#calls.push(now)
      return 0
    }
    return Math.ceil((this.#calls[Math.floor(this.#perMinute / 2)] ?? now) + MINUTE_MS - now)
  }
}
