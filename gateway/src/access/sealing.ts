/** Encrypts what must be stored and later used again, such as a credential. */
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto'

const CIPHER = 'aes-256-gcm'
const NONCE_BYTES = 12
const TAG_BYTES = 16

/** `place` says where a value is stored. It is authenticated, so a value that is copied to another place does not open. */
export interface Sealer {
  /** The ids of its keys. It seals with the first, and opens with any. */
  keyIds: readonly string[]
  /** Gives the key's id, a dot, and the encrypted text. */
  seal(text: string, place: string): string
  /** Undefined if none of its keys opens the value. */
  open(sealed: string, place: string): string | undefined
}

/** The key to encrypt with, and then any others that still open some values. */
export type SecretKeys = readonly [string, ...string[]]

function derive(secret: string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, 'turnkeep', purpose, bytes))
}

export function createSealer([current, ...earlier]: SecretKeys): Sealer {
  const toKey = (secret: string): { id: string; key: Buffer } => ({
    id: derive(secret, 'key id', 6).toString('hex'),
    key: derive(secret, 'sealing', 32),
  })
  const sealing = toKey(current)
  const keys = [sealing, ...earlier.map(toKey)]
  return {
    keyIds: keys.map(({ id }) => id),
    seal(text, place) {
      const nonce = randomBytes(NONCE_BYTES)
      const cipher = createCipheriv(CIPHER, sealing.key, nonce).setAAD(Buffer.from(place))
      const parts = [nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]
      return `${sealing.id}.${Buffer.concat(parts).toString('base64url')}`
    },
    open(sealed, place) {
      const [keyId, encoded = ''] = sealed.split('.')
      const [key, bytes] = [keys.find(({ id }) => id === keyId)?.key, Buffer.from(encoded, 'base64url')]
      if (!key) return undefined
      try {
        const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), {
          authTagLength: TAG_BYTES,
        })
        decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(-TAG_BYTES))
        return Buffer.concat([
          decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
          decipher.final(),
        ]).toString()
      } catch {
        return undefined
      }
    },
  }
}
