import { createHash } from 'node:crypto'
import { canonicalJson } from '@turnkeep/contracts'

/** SHA-256 of a JSON value. Digests are stored, so this never changes. */
export function hashJson(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url')
}
