/** Deeper JSON could overflow a stack, in this process or in Postgres. */
export const MAX_JSON_DEPTH = 64

export function nestsTooDeep(root: unknown): boolean {
  return measureJson(root).depth > MAX_JSON_DEPTH
}

const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null

/** Measures the depth of a JSON value and counts the values in it. It stops early once either passes its limit. */
export function measureJson(root: unknown, maxValues = Infinity): { depth: number; values: number } {
  const size = { depth: 0, values: 0 }
  let level = [root].filter(isContainer)
  while (level.length > 0 && size.values <= maxValues && ++size.depth <= MAX_JSON_DEPTH) {
    const values = level.flatMap((container) => Object.values(container))
    size.values += values.length
    level = values.filter(isContainer)
  }
  return size
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/**
 * The same text for the same value, whatever the order of its keys. Hashes of it are stored, so it must never change.
 */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, withSortedKeys)
}

/** Characters that are invisible, look like a plain space, or reorder the text around them. */
const INVISIBLE = /(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu

/** Writes each UTF-16 code unit as a JSON escape, `\uXXXX`. */
export const escapeUnits = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** JSON that parses to the exact value, and in which every character can be seen. */
export function exactJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(INVISIBLE, escapeUnits)
}
