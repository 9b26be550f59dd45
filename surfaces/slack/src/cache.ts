import { LRUCache } from 'lru-cache'

/** Remembers answers for `lifeMs`, or without it for good. Those who ask at once share one load, and a failure is forgotten. */
export class Cache<T> {
  readonly #entries: LRUCache<string, Promise<T>>

  constructor(lifeMs = 0) {
    this.#entries = new LRUCache({ max: 10_000, ttl: lifeMs })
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
