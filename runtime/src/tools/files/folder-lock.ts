import { open } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PathProblem } from './failures.ts'

const RETRY_MS = 10

/** The package ships no types. */
interface FileLocks {
  tryLock(fd: number): boolean
}

/**
 * Runs the changes to one folder one at a time, on every runtime that shares the volume. Conversations share a folder,
 * and two edits at once would lose one of them. The kernel owns the lock, so a killed process does not leave it behind.
 * Its file is beside the folder, out of the agent's reach.
 */
export async function oneAtATime<T>(
  agentFolder: string,
  signal: AbortSignal,
  change: () => Promise<T>,
): Promise<T> {
  const { tryLock }: FileLocks = createRequire(import.meta.url)('fs-native-extensions')
  const lockFile = await open(join(dirname(agentFolder), `.${basename(agentFolder)}.lock`), 'a+')
  try {
    while (!tryLock(lockFile.fd)) {
      if (signal.aborted) throw new PathProblem('was left as it was, as the call was stopped')
      await sleep(RETRY_MS)
    }
    return await change()
  } finally {
    await lockFile.close()
  }
}
