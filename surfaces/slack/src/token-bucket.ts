/** In any minute, the bucket gives out at most `burst` + `perMinute` tokens. */
export class TokenBucket {
  readonly #burst: number
  readonly #msPerToken: number
  #left: number
  #countedAt = performance.now()

  constructor({ burst, perMinute }: { burst: number; perMinute: number }) {
    this.#burst = burst
    this.#msPerToken = 60_000 / perMinute
    this.#left = burst
  }

  /** Takes a token and returns 0, if `spare` tokens would remain. Otherwise returns the milliseconds to wait. */
  take(spare = 0): number {
    const now = performance.now()
    this.#left = Math.min(this.#burst, this.#left + (now - this.#countedAt) / this.#msPerToken)
    this.#countedAt = now
    const lacking = spare + 1 - this.#left
    if (lacking > 0) return Math.ceil(lacking * this.#msPerToken)
    this.#left -= 1
    return 0
  }
}
