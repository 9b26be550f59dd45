/** Making and comparing secrets. */
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { hashJson } from '@turnkeep/db'

/** 256 random bits, so a plain hash is enough to store. The prefix lets scanners find a leaked one. */
export function newSecret(prefix = 'tk'): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`
}

/** Ties a session to the server's own token. Without the secret, which is not stored, it says nothing of the token. */
export function proofOf(secret: string, serverToken: string): string {
  return hashJson([secret, serverToken])
}

export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(hashJson(given)), Buffer.from(hashJson(expected)))
}
