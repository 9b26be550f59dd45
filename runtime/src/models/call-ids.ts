import { randomUUID } from 'node:crypto'

/** Gives the calls of one response ids of their own, where a server sends none or the same one twice. */
export function distinctIds(): (given: string | null | undefined) => string {
  const used = new Set<string>()
  return (given) => {
    const id = !given || used.has(given) ? `call_${randomUUID().slice(0, 8)}` : given
    used.add(id)
    return id
  }
}
