import { LRUCache } from 'lru-cache'

/** Keeps each value for `lifeMs`, or without it until there is no more room. */
export class Cache<Value extends NonNullable<unknown>> extends LRUCache<string, Value> {
  constructor(lifeMs = 0) {
    super({ max: 10_000, ttl: lifeMs })
  }

  async getOrFetch(key: string, fetch: () => Promise<Value>): Promise<Value> {
    const fetched = this.get(key) ?? (await fetch())
    // What an event brought meanwhile may be newer.
    if (!this.has(key)) this.set(key, fetched)
    return this.get(key) ?? fetched
  }
}
