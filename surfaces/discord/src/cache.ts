import { LRUCache } from 'lru-cache'

/** Keeps each value for `ttlMs`. Without `ttlMs`, a value stays until the cache is full. */
export class Cache<Value extends NonNullable<unknown>> extends LRUCache<string, Value> {
  constructor(ttlMs = 0) {
    super({ max: 10_000, ttl: ttlMs })
  }

  async getOrFetch(key: string, fetch: () => Promise<Value>): Promise<Value> {
    const fetched = this.get(key) ?? (await fetch())
    // A value that an event stored meanwhile may be newer than the fetched one.
    if (!this.has(key)) this.set(key, fetched)
    return this.get(key) ?? fetched
  }
}
