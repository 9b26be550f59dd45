import { statSync } from 'node:fs'
import { join } from 'node:path'

function isFile(path: string): boolean {
  try {
    // A folder of that name is usually a Python environment.
    return !statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** The variables of the `.env` files in these folders. The first to name one decides it. */
export async function readDotEnv(folders: string[]): Promise<Record<string, string>> {
  const files = folders.map((folder) => join(folder, '.env')).filter(isFile)
  if (files.length === 0) return {}
  const [{ parse }, { readTextFile }] = await Promise.all([import('dotenv'), import('../text-file.ts')])
  return Object.assign({}, ...files.toReversed().map((file) => parse(readTextFile(file))))
}

/** What a person should know of the `.env` in this folder, a sentence for each line. */
export async function reviewDotEnv(folder: string): Promise<string[]> {
  const file = join(folder, '.env')
  if (!isFile(file)) return []
  const [{ slipsInDotEnv }, { readTextFile }] = await Promise.all([
    import('./dot-env-slips.ts'),
    import('../text-file.ts'),
  ])
  return slipsInDotEnv(file, readTextFile(file))
}
