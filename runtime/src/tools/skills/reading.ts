/** Reads a skill's files. Nothing outside its folder, hidden in it or private to the server can be reached. */
import { readdir, readFile, realpath, stat } from 'node:fs/promises'
import { basename, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { decodeText, quote, ToolRefusal, type ToolResult } from '@turnkeep/contracts'
import { MAX_RESULT_BYTES } from '../presentation.ts'
import type { Skill } from './catalog.ts'

const MAX_LISTED_FILES = 200

/** Resolves a path within the skill to its real path. Undefined if the file is missing or may not be read. */
type Locate = (path: string) => Promise<string | undefined>

const realOrNone = (path: string): Promise<string | undefined> => realpath(path).catch(() => undefined)

function segmentsFrom(folder: string, path: string): string[] {
  const relativePath = relative(folder, path)
  return isAbsolute(relativePath) ? ['..'] : relativePath.split(sep)
}

async function createLocator({ folder }: Skill, privatePaths: readonly string[]): Promise<Locate> {
  const root = (await realOrNone(folder)) ?? folder
  const forbidden = await Promise.all(privatePaths.map(async (path) => (await realOrNone(path)) ?? path))
  return async (path) => {
    const real = await realOrNone(resolve(root, path))
    // This refuses hidden files, and also `..`, which leaves the folder.
    if (real === undefined || segmentsFrom(root, real).some((segment) => segment.startsWith('.')))
      return undefined
    return forbidden.some((place) => segmentsFrom(place, real)[0] !== '..') ? undefined : real
  }
}

/** Lists files breadth first. A folder is entered once, however many links lead to it. */
async function listFiles(locate: Locate): Promise<string[]> {
  const files: string[] = []
  const [paths, entered] = [[''], new Set<string>()]
  for (const path of paths) {
    if (files.length === MAX_LISTED_FILES) return [...files, '…']
    const real = await locate(path)
    if (real === undefined || entered.has(real)) continue
    if ((await stat(real)).isDirectory()) {
      entered.add(real)
      const names = await readdir(real).catch(() => [])
      for (const name of names.sort()) if (name !== 'node_modules') paths.push(join(path, name))
    } else files.push(path)
  }
  return files
}

export async function readSkill(
  skill: Skill,
  path: string | undefined,
  privatePaths: readonly string[],
): Promise<ToolResult> {
  const locate = await createLocator(skill, privatePaths)
  const wanted = !path || path.toLowerCase() === 'skill.md' ? skill.entry : path
  const real = await locate(wanted)
  const found = real === undefined ? undefined : await stat(real)
  if (real === undefined || !found?.isFile()) {
    const files = (await listFiles(locate)).join(', ')
    throw new ToolRefusal(`The skill has no file ${quote(wanted)}. Its files are: ${files}`)
  }
  if (found.size > MAX_RESULT_BYTES) throw new ToolRefusal(`${quote(wanted)} is too large to read.`)

  const data = await readFile(real)
  const decoded = decodeText(data)
  if (typeof decoded !== 'string' || decoded.includes('\0')) {
    const file = { name: basename(real), mediaType: 'application/octet-stream', data }
    return { text: `${quote(wanted)} is not UTF-8 text.`, files: [file] }
  }
  const text = decoded.replace(/\r+\n|\r/g, '\n')
  const others = wanted === skill.entry ? (await listFiles(locate)).filter((file) => file !== wanted) : []
  return {
    text: others.length > 0 ? `${text.trimEnd()}\n\nOther files of this skill: ${others.join(', ')}` : text,
  }
}
