import { setTimeout as sleep } from 'node:timers/promises'

/** Waits for something that another process will do, and gives the first truthy answer of `look`. */
export async function until<T>(what: string, look: () => T | Promise<T>, patienceMs = 60_000) {
  const began = Date.now()
  while (Date.now() < began + patienceMs) {
    const seen = await look()
    if (seen) return seen as NonNullable<Exclude<T, false>>
    // A look can cost a request or a connection, so a long wait looks less often.
    await sleep(Math.min(100, 10 + (Date.now() - began) / 10))
  }
  throw new Error(`Gave up waiting until ${what}`)
}
