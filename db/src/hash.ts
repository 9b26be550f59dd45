import { createHash } from 'node:crypto'
import { canonicalJson } from '@turnkeep/contracts'

/** SHA-256 of a JSON value. These hashes are stored, often in a column named `digest`, so this must never change. */
export function hashJson(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url')
}
