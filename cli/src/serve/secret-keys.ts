/** Finds the keys that encrypt stored credentials: in the environment, and in the data folder. */
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { fileErrorReason, SetupError } from '@turnkeep/contracts'
import type { SecretKeys } from '@turnkeep/gateway'
import { ensureFile, readIfThere } from './local-server.ts'

const MIN_KEY_CHARS = 32

export const newSecretKey = (): string => randomBytes(32).toString('base64url')

export const secretKeyFile = (dataDir: string): string => join(dataDir, 'secret-key')

/**
 * The folder's key comes last, so that setting the variable later is a rotation. With `makesOne`, as for the embedded
 * database, the folder gets a key if there is no other.
 */
export function findSecretKeys(
  env: Readonly<Record<string, string | undefined>>,
  dataDir: string,
  { makesOne }: { makesOne: boolean },
): SecretKeys | undefined {
  const given = env.TURNKEEP_SECRET_KEY?.trim() || undefined
  if (given && given.length < MIN_KEY_CHARS)
    throw new SetupError(
      `TURNKEEP_SECRET_KEY must have ${MIN_KEY_CHARS} characters or more. "openssl rand -base64 32" makes one.`,
    )
  const others = env.TURNKEEP_OTHER_SECRET_KEYS?.split(',').map((key) => key.trim()) ?? []
  const file = secretKeyFile(dataDir)
  try {
    const ofFolder = readIfThere(file) ?? (makesOne && !given ? ensureFile(file, newSecretKey()) : undefined)
    const current = given ?? ofFolder
    return current === undefined ? undefined : [current, ...[...others, ofFolder ?? ''].filter(Boolean)]
  } catch (error) {
    throw new SetupError(
      `Cannot keep a key in the data folder ${dataDir} (${fileErrorReason(error)}): choose another with --data-dir.`,
    )
  }
}
