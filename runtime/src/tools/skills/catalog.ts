/** Finds the skills in the folders that an agent names. A skill that cannot be read is left out, and stops no other. */
import { readdir, readFile, stat } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { fileErrorReason, messageOf, quote, SetupError, textOfFile } from '@turnkeep/contracts'
import { truncate } from '../presentation.ts'
import { parseFrontMatter } from './front-matter.ts'

export interface Skill {
  name: string
  description: string
  folder: string
  /** The file name of the skill's SKILL.md, in the letter case that it has on disk. */
  entry: string
}

/** Takes a sentence about one skill, which names its file or folder. */
type Report = (problem: string) => void

/** The limit of the Agent Skills format, which published skills do exceed. */
const ADVISED_DESCRIPTION_CHARS = 1024
/** Every prompt holds every description. */
const MAX_DESCRIPTION_CHARS = 4096

const cannotRead =
  (path: string) =>
  (error: unknown): never => {
    throw new SetupError(`Cannot read ${path}: ${fileErrorReason(error)}.`)
  }

const namesIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(cannotRead(folder))).sort()

const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(cannotRead(path))).isDirectory()

const entryAmong = (names: readonly string[]): string | undefined =>
  names.find((name) => name.toLowerCase() === 'skill.md')

async function skillIn(folder: string, report: Report): Promise<Skill | undefined> {
  const entry = (await isFolder(folder)) ? entryAmong(await namesIn(folder)) : undefined
  if (entry === undefined) return undefined
  const file = join(folder, entry)
  const text = textOfFile(file, await readFile(file).catch(cannotRead(file)))
  const { name = basename(folder), description } = parseFrontMatter(file, text)
  const { length } = description
  if (length > ADVISED_DESCRIPTION_CHARS) {
    const used =
      length > MAX_DESCRIPTION_CHARS
        ? `Only the first ${MAX_DESCRIPTION_CHARS} are used.`
        : 'It is used whole.'
    report(
      `${file}: The description has ${length} characters, and should have up to ${ADVISED_DESCRIPTION_CHARS}. ${used}`,
    )
  }
  return { name, description: truncate(description, MAX_DESCRIPTION_CHARS), folder, entry }
}

/** Throws if the folder holds no skill at all, good or bad, since that is a mistake in the config. */
async function skillsIn(folder: string, report: Report): Promise<Skill[]> {
  if (!(await isFolder(folder))) throw new SetupError(`${folder} is a file: name the skill’s folder.`)
  const names = await namesIn(folder)
  const inner = names.filter((name) => !name.startsWith('.')).map((name) => join(folder, name))
  const skills: Skill[] = []
  let hasBadSkill = false
  for (const candidate of entryAmong(names) ? [folder] : inner) {
    try {
      const skill = await skillIn(candidate, report)
      if (skill) skills.push(skill)
    } catch (error) {
      hasBadSkill = true
      const cause = error instanceof SetupError ? error.message : `${candidate}: ${messageOf(error)}.`
      report(`${cause} The skill is left out.`)
    }
  }
  if (skills.length > 0 || hasBadSkill) return skills
  throw new SetupError(`There is no SKILL.md in ${folder}, or in a folder directly in it.`)
}

export async function findSkills(base: string, folders: readonly string[], report: Report): Promise<Skill[]> {
  const byName = new Map<string, Skill>()
  for (const folder of folders) {
    for (const skill of await skillsIn(resolve(base, folder), report)) {
      const first = byName.get(skill.name) ?? skill
      byName.set(skill.name, first)
      if (first.folder !== skill.folder)
        report(
          `${first.folder} and ${skill.folder} are both named ${quote(skill.name)}: rename one. The second is left out.`,
        )
    }
  }
  return [...byName.values()]
}
