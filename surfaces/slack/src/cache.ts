const MOST_ENTRIES = 10_000

/** Remembers answers for a while. Those who ask at once share one load, and a failure is forgotten. */
export class Cache<T> {
  readonly #entries = new Map<string, { value: Promise<T>; loadedAt: number }>()
  readonly #lifeMs: number

  constructor(lifeMs: number) {
    this.#lifeMs = lifeMs
  }

  get(key: string, load: () => Promise<T>): Promise<T> {
    const known = this.#entries.get(key)
    if (known && performance.now() - known.loadedAt < this.#lifeMs) return known.value
    const value = load()
    this.#entries.delete(key)
    this.#entries.set(key, { value, loadedAt: performance.now() })
    const [oldest = ''] = this.#entries.keys()
    if (this.#entries.size > MOST_ENTRIES) this.#entries.delete(oldest)
    value.catch(() => this.#entries.delete(key))
    return value
  }
}
