/** What a server leaves in its data folder, so that commands on the same machine can find it and sign in. */
import { randomUUID } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { DEFAULT_DATA_DIR } from '../flags.ts'

const readIfThere = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8').trim() || undefined : undefined

/** Writes a private file whole, under a name of its own, for the caller to put in place. */
export function draft(dataDir: string, text: string): string {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 })
  // The default folder stands in a project, and holds a token and every conversation.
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

/** The folder's token, which is `fresh` if it had none. Processes that start together agree on one. */
export function keepToken(dataDir: string, fresh: string): string {
  const file = draft(dataDir, fresh)
  try {
    linkSync(file, tokenFile(dataDir))
  } catch {
    // It exists already, or this file system has no hard links.
    if (readIfThere(tokenFile(dataDir)) === undefined) renameSync(file, tokenFile(dataDir))
  }
  rmSync(file, { force: true })
  return readIfThere(tokenFile(dataDir)) ?? fresh
}
