/** What a server leaves in its data folder, so that commands on the same machine can find it and sign in. */
import { randomUUID } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { DEFAULT_DATA_DIR } from '../flags.ts'

const readIfThere = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8').trim() || undefined : undefined

/** Writes a private temporary file, for the caller to move into place. */
export function writeTemporaryFile(dataDir: string, text: string): string {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 })
  // The default folder is inside a project, and contains a token and every conversation.
  if (basename(dataDir) === DEFAULT_DATA_DIR) writeFileSync(join(dataDir, '.gitignore'), '*\n')
  const file = join(dataDir, `.draft-${randomUUID()}`)
  writeFileSync(file, `${text}\n`, { mode: 0o600 })
  return file
}

export const urlFile = (dataDir: string): string => join(dataDir, 'url')
export const tokenFile = (dataDir: string): string => join(dataDir, 'token')

export function readLocalServer(dataDir: string): { url: string | undefined; token: string | undefined } {
  return { url: readIfThere(urlFile(dataDir)), token: readIfThere(tokenFile(dataDir)) }
}

/** Returns the folder's token, storing `fresh` if it has none. Processes that start together agree on one. */
export function ensureToken(dataDir: string, fresh: string): string {
  const file = writeTemporaryFile(dataDir, fresh)
  try {
    linkSync(file, tokenFile(dataDir))
  } catch {
    // The token file exists already, or this file system has no hard links.
    if (readIfThere(tokenFile(dataDir)) === undefined) renameSync(file, tokenFile(dataDir))
  }
  rmSync(file, { force: true })
  return readIfThere(tokenFile(dataDir)) ?? fresh
}
