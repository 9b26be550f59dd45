import { closeSync, mkdirSync, openSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { SetupError } from '@turnkeep/contracts'

/** The package ships no types. It is pinned, because its 1.6.0 crashes Node 20 on loading. */
interface FileLocks {
  tryLock(fd: number): boolean
}

function openLockFile(folder: string): number {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    return openSync(join(folder, 'lock'), 'a+')
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error)
    throw new SetupError(
      `Cannot write to the data folder ${folder} (${reason}): choose another with --data-dir.`,
    )
  }
}

/**
 * PGlite lets two processes open one folder, and then loses writes. The kernel owns this lock,
 * so a killed process does not leave it behind. Returns the function that unlocks.
 */
export function lockFolder(folder: string): () => void {
  const { tryLock }: FileLocks = createRequire(import.meta.url)('fs-native-extensions')
  const fd = openLockFile(folder)
  if (tryLock(fd)) return () => closeSync(fd)
  closeSync(fd)
  throw new SetupError(
    `The data folder ${folder} is locked by another Turnkeep process: stop that one, or choose another with --data-dir.`,
  )
}
