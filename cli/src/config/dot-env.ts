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

/** The variables of the `.env` files in these folders. If several files set a variable, the first wins. */
export async function readDotEnv(folders: string[]): Promise<Record<string, string>> {
  const files = folders.map((folder) => join(folder, '.env')).filter(isFile)
  if (files.length === 0) return {}
  const [{ parse }, { readTextFile }] = await Promise.all([import('dotenv'), import('../text-file.ts')])
  return Object.assign({}, ...files.toReversed().map((file) => parse(readTextFile(file))))
}

/** The warnings about the `.env` file in this folder. */
export async function reviewDotEnv(folder: string): Promise<string[]> {
  const file = join(folder, '.env')
  if (!isFile(file)) return []
  const [{ findDotEnvWarnings: slipsInDotEnv }, { readTextFile }] = await Promise.all([
    import('./dot-env-warnings.ts'),
    import('../text-file.ts'),
  ])
  return slipsInDotEnv(file, readTextFile(file))
}
