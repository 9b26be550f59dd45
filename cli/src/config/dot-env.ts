import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Adds a folder's `.env` to the environment. A variable that is set already stays as it is. */
export async function loadDotEnv(folder: string): Promise<void> {
  const file = join(folder, '.env')
  if (!existsSync(file)) return
  const { parse } = await import('dotenv')
  for (const [name, value] of Object.entries(parse(readFileSync(file)))) process.env[name] ??= value
}
