import { setTimeout as sleep } from 'node:timers/promises'

/** Waits for something that another process will do, and gives the first truthy answer of `look`. */
export async function until<T>(what: string, look: () => T | Promise<T>, patienceMs = 60_000) {
  const end = Date.now() + patienceMs
  while (Date.now() < end) {
    const seen = await look()
    if (seen) return seen as NonNullable<Exclude<T, false>>
    await sleep(20)
  }
  throw new Error(`Gave up waiting until ${what}`)
}
