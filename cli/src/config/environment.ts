import { dirname, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { readDotEnv, reviewDotEnv } from './dot-env.ts'

/** Compose files and shells pass an unset variable on as an empty one. */
function dropEmptySettings(): void {
  for (const [name, value] of Object.entries(process.env)) {
    if (name.startsWith('TURNKEEP_') && !value?.trim()) delete process.env[name]
  }
}

const adopted = new Set<string>()

/** The environment without what `.env` added, which may have changed since. */
export function givenEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !adopted.has(name)))
}

async function adopt(folder: string): Promise<void> {
  for (const [name, value] of Object.entries(await readDotEnv([folder]))) {
    if (process.env[name] === undefined) adopted.add(name)
    process.env[name] ??= value
  }
  dropEmptySettings()
  for (const slip of await reviewDotEnv(folder)) console.error(slip)
}

/** Adds `.env` to the environment, from the working folder and beside the config, before flags read it. */
export async function prepareEnvironment(): Promise<void> {
  dropEmptySettings()
  await adopt('.')
  const { values } = parseArgs({ options: { config: { type: 'string' } }, strict: false })
  const config = values.config ?? process.env.TURNKEEP_CONFIG
  if (typeof config === 'string' && resolve(dirname(config)) !== resolve()) await adopt(dirname(config))
}
