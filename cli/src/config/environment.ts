import { dirname, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { readDotEnv, reviewDotEnv } from './dot-env.ts'

/** Compose files and shells pass an unset variable on as an empty one. */
function dropEmptySettings(): void {
  for (const [name, value] of Object.entries(process.env)) {
    if (name.startsWith('TURNKEEP_') && !value?.trim()) delete process.env[name]
  }
}

const namesFromDotEnv = new Set<string>()

/** The environment without the variables that came from `.env`, since that file may have changed. */
export function givenEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !namesFromDotEnv.has(name)))
}

async function loadDotEnv(folder: string): Promise<void> {
  for (const [name, value] of Object.entries(await readDotEnv([folder]))) {
    if (process.env[name] === undefined) namesFromDotEnv.add(name)
    process.env[name] ??= value
  }
  dropEmptySettings()
  for (const warning of await reviewDotEnv(folder)) console.error(warning)
}

/** Adds `.env` to the environment, from the working folder and beside the config, before flags read it. */
export async function prepareEnvironment(): Promise<void> {
  dropEmptySettings()
  await loadDotEnv('.')
  const { values } = parseArgs({ options: { config: { type: 'string' } }, strict: false })
  const config = values.config ?? process.env.TURNKEEP_CONFIG
  if (typeof config === 'string' && resolve(dirname(config)) !== resolve()) await loadDotEnv(dirname(config))
}
