/** Deeper JSON could overflow a stack, in this process or in Postgres. */
export const DEEPEST_NESTING = 64

export function nestsTooDeep(root: unknown): boolean {
  const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null
  let level = [root].filter(isContainer)
  for (let depth = 0; depth < DEEPEST_NESTING && level.length > 0; depth++) {
    level = level.flatMap((container) => Object.values(container).filter(isContainer))
  }
  return level.length > 0
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/** The same text for the same value, whatever the order of its keys. Its hashes are stored, so it never changes. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, withSortedKeys)
}
