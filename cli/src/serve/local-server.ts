/** What a server leaves in its data folder, so that commands on the same machine can find it and sign in. */
import { randomUUID } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { DEFAULT_DATA_DIR } from '../flags.ts'

export const readIfThere = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8').trim() || undefined : undefined

/** Writes a private temporary file, for the caller to move into place. */
export function writeTemporaryFile(dataDir: string, text: string): string {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 })
  // The default folder is inside a project, and contains a token and every conversation.
  if (basename(dataDir) === DEFAULT_DATA_DIR) writeFileSync(join(dataDir, '.gitignore'), '*\n')
  const file = join(dataDir, `.draft-${randomUUID()}`)
  writeFileSync(file, `${text}\n`, { mode: 0o600, flush: true })
  return file
}

export const urlFile = (dataDir: string): string => join(dataDir, 'url')
export const tokenFile = (dataDir: string): string => join(dataDir, 'token')

export function readLocalServer(dataDir: string): { url: string | undefined; token: string | undefined } {
  return { url: readIfThere(urlFile(dataDir)), token: readIfThere(tokenFile(dataDir)) }
}

/** Returns what a file of the data folder holds, storing `fresh` if there is none. Processes that start together agree. */
export function ensureFile(target: string, fresh: string): string {
  const file = writeTemporaryFile(dirname(target), fresh)
  try {
    linkSync(file, target)
  } catch {
    // The file exists already, or this file system has no hard links.
    if (readIfThere(target) === undefined) renameSync(file, target)
  }
  rmSync(file, { force: true })
  return readIfThere(target) ?? fresh
}
