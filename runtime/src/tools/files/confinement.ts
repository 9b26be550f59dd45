/**
 * A path is walked one name at a time from a folder that is held open, and no link is followed. So a command
 * that swaps a folder for a link meanwhile cannot lead a tool outside, as it could between a check and an open.
 */
import { constants, existsSync, type Stats } from 'node:fs'
import { type FileHandle, lstat, mkdir, open } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf, IS_LINK, PathProblem } from './failures.ts'

/** Where the sandbox shows the folder. The file tools take paths under it too. */
export const FOLDER_IN_SANDBOX = '/workspace'

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants

/** Stands in for `openat`, which Node lacks. A system without it has no sandbox to race against either. */
const hasProc = existsSync('/proc/self/fd')

export interface HeldFolder {
  handle: FileHandle
  /** Leads to this very folder for as long as the handle is open, whatever is renamed. */
  path: string
}

export function namesOf(path: string): string[] {
  if (path.includes('\0')) throw new PathProblem('holds a NUL character')
  const own = `${path}/`.startsWith(`${FOLDER_IN_SANDBOX}/`)
    ? `.${path.slice(FOLDER_IN_SANDBOX.length)}`
    : path
  const names = own.split(process.platform === 'win32' ? /[\\/]/ : '/')
  if (own.startsWith('/') || names.includes('..'))
    throw new PathProblem('is not allowed: write a path from your folder, without ".."')
  return names.filter((name) => name !== '' && name !== '.')
}

/** Only the last name of `path` may be an agent's. The caller closes the handle. */
export async function hold(path: string): Promise<HeldFolder> {
  if ((await lstat(path)).isSymbolicLink()) throw new PathProblem(IS_LINK)
  const handle = await open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)
  return { handle, path: hasProc ? `/proc/self/fd/${handle.fd}` : path }
}

function unlessItExists(error: unknown): void {
  if (codeOf(error) !== 'EEXIST') throw error
}

export async function inFolder<T>(
  top: string,
  names: readonly string[],
  use: (folder: HeldFolder) => Promise<T>,
  { create = false } = {},
): Promise<T> {
  let folder = await hold(top)
  try {
    for (const name of names) {
      const [parent, path] = [folder, join(folder.path, name)]
      if (create) await mkdir(path).catch(unlessItExists)
      folder = await hold(path)
      await parent.handle.close()
    }
    return await use(folder)
  } finally {
    await folder.handle.close()
  }
}

/** Holds the folder that a file is in, or will be. */
export function atFile<T>(
  top: string,
  path: string,
  use: (folder: HeldFolder, name: string) => Promise<T>,
  options?: { create: boolean },
): Promise<T> {
  const names = namesOf(path)
  const name = names.pop()
  if (name === undefined) throw new PathProblem('is a folder')
  return inFolder(top, names, (folder) => use(folder, name), options)
}

export function requireRegular(stats: Stats): void {
  if (stats.isSymbolicLink()) throw new PathProblem(IS_LINK)
  if (!stats.isFile()) throw new PathProblem(stats.isDirectory() ? 'is a folder' : 'is not a regular file')
}

/** Opens without blocking, because a FIFO would wait for a writer for ever. */
export async function withFile<T>(
  folder: HeldFolder,
  name: string,
  use: (file: FileHandle, size: number) => Promise<T>,
): Promise<T> {
  const file = await open(join(folder.path, name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
  try {
    const stats = await file.stat()
    requireRegular(stats)
    return await use(file, stats.size)
  } finally {
    await file.close()
  }
}
