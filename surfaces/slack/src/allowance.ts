/** A token bucket. In any minute it gives at most `burst` and `perMinute` together. */
export class Allowance {
  readonly #burst: number
  readonly #msEach: number
  #left: number
  #countedAt = performance.now()

  constructor({ burst, perMinute }: { burst: number; perMinute: number }) {
    this.#burst = burst
    this.#msEach = 60_000 / perMinute
    this.#left = burst
  }

  /** Takes one if `spare` would remain, and gives 0. Otherwise gives the milliseconds to wait. */
  take(spare = 0): number {
    const now = performance.now()
    this.#left = Math.min(this.#burst, this.#left + (now - this.#countedAt) / this.#msEach)
    this.#countedAt = now
    const lacking = spare + 1 - this.#left
    if (lacking > 0) return Math.ceil(lacking * this.#msEach)
    this.#left -= 1
    return 0
  }
}
