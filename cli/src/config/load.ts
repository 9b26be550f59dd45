import { existsSync, readFileSync } from 'node:fs'
import { Config, check, demoConfig, SetupError } from '@turnkeep/contracts'
import { parse } from 'yaml'

const DEFAULT_FILE = 'turnkeep.yaml'

export async function loadConfig(
  named: string | undefined,
): Promise<{ config: Config; file: string | undefined }> {
  const file = named ?? (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined)
  const result = check(Config, file === undefined ? demoConfig : parse(readFileSync(file, 'utf8')))
  if (result.ok) return { config: result.value, file }
  throw new SetupError(
    result.mistakes.map(({ path, message }) => `${file}: ${path.join('.')}: ${message}`).join('\n'),
  )
}
