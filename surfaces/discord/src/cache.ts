const MOST_ENTRIES = 10_000

/** Keeps each value for a time. When it is full, the oldest goes. */
export class Cache<Value> {
  readonly #entries = new Map<string, { value: Value; until: number }>()
  readonly #lifeMs: number

  constructor(lifeMs = Number.POSITIVE_INFINITY) {
    this.#lifeMs = lifeMs
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key)
    return entry && entry.until > performance.now() ? entry.value : undefined
  }

  set(key: string, value: Value): Value {
    this.#entries.delete(key)
    this.#entries.set(key, { value, until: performance.now() + this.#lifeMs })
    const [oldest = key] = this.#entries.keys()
    if (this.#entries.size > MOST_ENTRIES) this.#entries.delete(oldest)
    return value
  }

  delete(key: string): void {
    this.#entries.delete(key)
  }

  async load(key: string, fetch: () => Promise<Value>): Promise<Value> {
    const known = this.get(key)
    if (known !== undefined) return known
    const fetched = await fetch()
    // What an event brought meanwhile may be newer.
    return this.get(key) ?? this.set(key, fetched)
  }
}
