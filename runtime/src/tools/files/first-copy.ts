/** Starts a folder as a copy of another. The copy is made under a temporary name, so it appears whole or not at all. */
import { randomUUID } from 'node:crypto'
import { constants, existsSync } from 'node:fs'
import { cp, lstat, readdir, realpath, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'

/** A command may have left a pipe or a socket behind. Neither holds data, and `cp` would fail on it. */
async function isCopyable(path: string): Promise<boolean> {
  const stats = await lstat(path)
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()
}

async function copyAtomically(source: string, target: string): Promise<void> {
  const draft = join(dirname(target), `.copy-${randomUUID()}`)
  try {
    await cp(await realpath(source), draft, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
      filter: isCopyable,
    })
    // A rename replaces an empty folder, and another node may be working in the one that it has just made.
    if ((await readdir(draft)).length > 0 && !existsSync(target)) await rename(draft, target)
  } catch (error) {
    // If the target exists by now, another node finished its copy first.
    if (!existsSync(target)) throw error
  } finally {
    await rm(draft, { recursive: true, force: true }).catch(() => undefined)
  }
}

/** By target, so that calls which come during a long copy wait for it and start no other. */
const copiesUnderWay = new Map<string, Promise<void>>()

/** Does nothing if `target` exists, or if `source` is missing or empty. */
export async function copyFolderOnce(source: string, target: string): Promise<void> {
  if (existsSync(target) || !existsSync(source)) return
  const copy =
    copiesUnderWay.get(target) ?? copyAtomically(source, target).finally(() => copiesUnderWay.delete(target))
  copiesUnderWay.set(target, copy)
  await copy
}
