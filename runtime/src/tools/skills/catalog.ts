/** Finds the skills in the folders that an agent names. */
import { readdir, readFile, stat } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { fileErrorReason, quote, SetupError, textOfFile } from '@turnkeep/contracts'
import { parseFrontMatter } from './front-matter.ts'

export interface Skill {
  name: string
  description: string
  folder: string
  /** The file name of the skill's SKILL.md, in the letter case that it has on disk. */
  entry: string
}

const cannotRead =
  (path: string) =>
  (error: unknown): never => {
    throw new SetupError(`Cannot read ${path}: ${fileErrorReason(error)}.`)
  }

const namesIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(cannotRead(folder))).sort()

const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(cannotRead(path))).isDirectory()

async function skillIn(folder: string): Promise<Skill | undefined> {
  const entry = (await namesIn(folder)).find((name) => name.toLowerCase() === 'skill.md')
  if (entry === undefined) return undefined
  const file = join(folder, entry)
  const text = textOfFile(file, await readFile(file).catch(cannotRead(file)))
  const { name = basename(folder), description } = parseFrontMatter(file, text)
  return { name, description, folder, entry }
}

async function skillsIn(folder: string): Promise<Skill[]> {
  if (!(await isFolder(folder))) throw new SetupError(`${folder} is a file: name the skill’s folder.`)
  const own = await skillIn(folder)
  if (own) return [own]
  const skills: Skill[] = []
  for (const name of await namesIn(folder)) {
    const inner = join(folder, name)
    const skill = !name.startsWith('.') && (await isFolder(inner)) && (await skillIn(inner))
    if (skill) skills.push(skill)
  }
  if (skills.length > 0) return skills
  throw new SetupError(`There is no SKILL.md in ${folder}, or in a folder directly in it.`)
}

export async function findSkills(base: string, folders: readonly string[]): Promise<Skill[]> {
  const byName = new Map<string, Skill>()
  for (const folder of folders) {
    for (const skill of await skillsIn(resolve(base, folder))) {
      const other = byName.get(skill.name)
      if (other && other.folder !== skill.folder) {
        throw new SetupError(
          `${other.folder} and ${skill.folder} are both named ${quote(skill.name)}: rename one.`,
        )
      }
      byName.set(skill.name, skill)
    }
  }
  return [...byName.values()]
}
