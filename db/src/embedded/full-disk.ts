/**
 * PostgreSQL answers a failed write to its log with a panic, and PGlite then spins for ever. So PGlite's thread ends
 * at the first write that finds no space, as if it had been killed, and a new one recovers every commit from the log.
 */
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'

/** The code with which the thread exits. */
export const DISK_FULL_EXIT_CODE = 28

/** One segment of the log, and as much again for the checkpoint that ends a recovery. */
const NEEDED_MEBIBYTES = 32

const CALLS_THAT_NEED_SPACE = [
  'writeSync',
  'writeFileSync',
  'openSync',
  'mkdirSync',
  'renameSync',
  'truncateSync',
  'ftruncateSync',
  'fsyncSync',
] as const

/** Only for PGlite's thread, which has an `fs` module of its own. */
export function exitWhenDiskIsFull(): void {
  for (const name of CALLS_THAT_NEED_SPACE) {
    const original = fs[name]
    Reflect.set(fs, name, (...args: unknown[]): unknown => {
      try {
        return Reflect.apply(original, fs, args)
      } catch (error) {
        if (error instanceof Error && 'code' in error && ['ENOSPC', 'EDQUOT'].includes(String(error.code)))
          process.exit(DISK_FULL_EXIT_CODE)
        throw error
      }
    })
  }
}

/** Rejects unless the space that a recovery needs can be written. A count of free blocks would overlook a quota. */
export async function writeTrialFile(dataDir: string): Promise<void> {
  const path = join(dataDir, 'space-trial')
  // Some file systems would compress zeros.
  const mebibyte = randomBytes(2 ** 20)
  try {
    await fs.promises.writeFile(path, Array(NEEDED_MEBIBYTES).fill(mebibyte))
  } finally {
    await fs.promises.rm(path, { force: true })
  }
}
