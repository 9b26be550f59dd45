import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { lstat, open, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { type OpenFolder, requireRegular, withFile } from './confinement.ts'
import { codeOf, PathProblem } from './failures.ts'
import { MAX_FILE_BYTES, readWhole } from './reading.ts'

function requireWithinLimit(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new PathProblem(`would be larger than ${MAX_FILE_BYTES} bytes`)
}

/** The file changes whole or not at all, and nothing is thrown once it has. */
export async function replaceFile(
  folder: OpenFolder,
  name: string,
  text: string,
  signal: AbortSignal,
): Promise<void> {
  requireWithinLimit(Buffer.byteLength(text))
  const [path, draftPath] = [join(folder.path, name), join(folder.path, `.draft-${randomUUID()}`)]
  const before = await lstat(path).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error
  })
  if (before) requireRegular(before)
  const draft = await open(draftPath, 'wx')
  try {
    try {
      await draft.writeFile(text)
      if (before) await draft.chmod(before.mode & 0o777)
      await draft.sync()
    } finally {
      await draft.close()
    }
    if (signal.aborted) throw new PathProblem('was left as it was, as the call was stopped')
    await rename(draftPath, path)
  } catch (error) {
    await rm(draftPath, { force: true })
    throw error
  }
  // Some file systems cannot sync a folder.
  await folder.handle.sync().catch(() => undefined)
}

/** Each place costs the main thread some time. */
const MAX_PLACES = 100_000

export interface Edit {
  old_text: string
  new_text: string
  replace_all: boolean
}

/** Gives the number of places that it changed. */
export async function editFile(
  folder: OpenFolder,
  name: string,
  edit: Edit,
  signal: AbortSignal,
): Promise<number> {
  const bytes = await withFile(folder, name, readWhole)
  if (!isUtf8(bytes)) throw new PathProblem('is not UTF-8 text')
  const parts = bytes.toString().split(edit.old_text, MAX_PLACES + 2)
  const places = parts.length - 1
  if (places === 0) throw new PathProblem('does not hold old_text, which must match exactly, white space too')
  if (places > MAX_PLACES) throw new PathProblem(`holds old_text more than ${MAX_PLACES} times`)
  if (places > 1 && !edit.replace_all)
    throw new PathProblem(
      `holds old_text ${places} times: give more of the text around it, or set replace_all`,
    )
  requireWithinLimit(
    bytes.length + places * (Buffer.byteLength(edit.new_text) - Buffer.byteLength(edit.old_text)),
  )
  await replaceFile(folder, name, parts.join(edit.new_text), signal)
  return places
}
