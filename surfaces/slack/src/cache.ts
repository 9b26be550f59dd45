import { LRUCache } from 'lru-cache'

/**
 * Keeps values for `ttlMs`, or without it until the cache is full. Concurrent callers share one load, and a failed
 * load is not kept.
 */
export class Cache<T> {
  readonly #entries: LRUCache<string, Promise<T>>

  constructor(ttlMs = 0) {
    this.#entries = new LRUCache({ max: 10_000, ttl: ttlMs })
  }

  get(key: string, load: () => Promise<T>): Promise<T> {
    const known = this.#entries.get(key)
    if (known !== undefined) return known
    const value = load()
    this.#entries.set(key, value)
    value.catch(() => this.#entries.delete(key))
    return value
  }
}
