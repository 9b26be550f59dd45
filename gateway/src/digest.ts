import { createHash } from 'node:crypto'

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/** SHA-256 of a JSON value, whatever the order of its keys. Digests are stored, so this never changes. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value, withSortedKeys)).digest('base64url')
}
