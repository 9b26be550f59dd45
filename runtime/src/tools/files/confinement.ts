/**
 * A path is walked one name at a time from an open folder handle, and no link is followed. So a command
 * that swaps a folder for a link meanwhile cannot lead a tool outside, as it could between a check and an open.
 */
import { constants, existsSync, type Stats } from 'node:fs'
import { type FileHandle, lstat, mkdir, open } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf, IS_LINK, PathProblem } from './failures.ts'

/** Where the sandbox shows the folder. The file tools take paths under it too. */
export const FOLDER_IN_SANDBOX = '/workspace'

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants

/** Stands in for `openat`, which Node lacks. A system without /proc cannot run the sandbox either. */
const hasProc = existsSync('/proc/self/fd')

export interface OpenFolder {
  handle: FileHandle
  /** Leads to this very folder for as long as the handle is open, whatever is renamed. */
  path: string
}

export function splitPath(path: string): string[] {
  if (path.includes('\0')) throw new PathProblem('holds a NUL character')
  const own = `${path}/`.startsWith(`${FOLDER_IN_SANDBOX}/`)
    ? `.${path.slice(FOLDER_IN_SANDBOX.length)}`
    : path
  const names = own.split(process.platform === 'win32' ? /[\\/]/ : '/')
  if (own.startsWith('/') || names.includes('..'))
    throw new PathProblem('is not allowed: write a path from your folder, without ".."')
  return names.filter((name) => name !== '' && name !== '.')
}

/** Only the last part of `path` is checked for a link, so no earlier part may be under an agent's control. The caller closes the handle. */
export async function openFolder(path: string): Promise<OpenFolder> {
  if ((await lstat(path)).isSymbolicLink()) throw new PathProblem(IS_LINK)
  const handle = await open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)
  return { handle, path: hasProc ? `/proc/self/fd/${handle.fd}` : path }
}

function ignoreIfExists(error: unknown): void {
  if (codeOf(error) !== 'EEXIST') throw error
}

export async function inFolder<T>(
  agentFolder: string,
  names: readonly string[],
  use: (folder: OpenFolder) => Promise<T>,
  { create = false } = {},
): Promise<T> {
  let folder = await openFolder(agentFolder)
  try {
    for (const name of names) {
      const [parent, path] = [folder, join(folder.path, name)]
      if (create) await mkdir(path).catch(ignoreIfExists)
      folder = await openFolder(path)
      await parent.handle.close()
    }
    return await use(folder)
  } finally {
    await folder.handle.close()
  }
}

/** Opens the folder that a file is in, or will be in, for as long as `use` runs. */
export function atFile<T>(
  agentFolder: string,
  path: string,
  use: (folder: OpenFolder, name: string) => Promise<T>,
  options?: { create: boolean },
): Promise<T> {
  const names = splitPath(path)
  const name = names.pop()
  if (name === undefined) throw new PathProblem('is a folder')
  return inFolder(agentFolder, names, (folder) => use(folder, name), options)
}

export function requireRegular(stats: Stats): void {
  if (stats.isSymbolicLink()) throw new PathProblem(IS_LINK)
  if (!stats.isFile()) throw new PathProblem(stats.isDirectory() ? 'is a folder' : 'is not a regular file')
}

/** Opens without blocking, because a FIFO would wait for a writer for ever. */
export async function withFile<T>(
  folder: OpenFolder,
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
