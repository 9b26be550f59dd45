import { randomUUID } from 'node:crypto'

/**
 * Returns a function that makes the call ids of one response unique. Some servers send no id, or the same one twice.
 */
export function distinctIds(): (given: string | null | undefined) => string {
  const used = new Set<string>()
  return (given) => {
    const id = !given || used.has(given) ? `call_${randomUUID().slice(0, 8)}` : given
    used.add(id)
    return id
  }
}
