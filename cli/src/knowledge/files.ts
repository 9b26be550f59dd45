/** Finds the files for a command's paths, and names their documents. */
import { readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { fileErrorReason } from '@turnkeep/contracts'
import { isKnownFormat } from './formats.ts'

export interface Entry {
  path: string
  name: string
  problem?: string
}

/**
 * A document's name is its path from the working folder. For a file outside that, it is the path from the parent of
 * `given`.
 */
function nameOf(path: string, given: string): string {
  const fromHere = relative('.', path)
  const isOutside = isAbsolute(fromHere) || fromHere.split(sep)[0] === '..'
  return (isOutside ? relative(dirname(resolve(given)), path) : fromHere)
    .replaceAll(sep, '/')
    .normalize('NFC')
}

/** In a folder, hidden entries and `node_modules` are ignored, and files of other types are counted as `skipped`. */
export function findFiles(paths: string[]): { entries: Entry[]; skipped: number } {
  const entries: Entry[] = []
  const seen = new Set<string>()
  const pathsByName = new Map<string, string>()
  let skipped = 0

  function addFile(path: string, name: string): void {
    const other = pathsByName.get(name)
    if (other === undefined) pathsByName.set(name, path)
    const problem = other && `It would replace ${other}. Add a folder that holds both.`
    entries.push({ path, name, ...(problem && { problem }) })
  }

  function visit(path: string, given: string): void {
    const name = nameOf(path, given)
    try {
      const real = realpathSync(path)
      if (seen.has(real)) return
      seen.add(real)
      const stats = statSync(path)
      if (stats.isDirectory()) {
        const children = readdirSync(path).filter(
          (child) => !child.startsWith('.') && child !== 'node_modules',
        )
        for (const child of children.sort()) visit(join(path, child), given)
      } else if (path === given || (stats.isFile() && isKnownFormat(path))) addFile(path, name)
      else skipped++
    } catch (error) {
      entries.push({ path, name, problem: `It cannot be read: ${fileErrorReason(error)}.` })
    }
  }

  for (const path of paths) visit(path, path)
  return { entries, skipped }
}
