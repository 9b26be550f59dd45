/**
 * The config for `startTurnkeep`: the application's config, plus an entry of type `code` for each tool, provider and
 * surface that it passes in.
 */
import { resolve } from 'node:path'
import { type Mistake, quote, SetupError } from '@turnkeep/contracts'
import { checkConfig } from '../config/check.ts'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import { isMapping, withVendorKeys } from '../config/vendor-keys.ts'
import type { TurnkeepOptions } from './options.ts'

export function optionsError(mistakes: readonly Mistake[], ...within: string[]): SetupError {
  const lines = mistakes.map(
    ({ path, message }) => `${[...within, ...path].join('.') || 'options'}: ${message}`,
  )
  return new SetupError(lines.join('\n'))
}

function withCode(sections: object, options: TurnkeepOptions): object {
  const whole: Record<string, unknown> = { ...sections }
  for (const section of ['tools', 'providers', 'surfaces'] as const) {
    for (const name of Object.keys(options[section] ?? {})) {
      const entries = whole[section] ?? {}
      if (!isMapping(entries)) continue
      const entry = { type: 'code', ...Object(entries[name]) }
      if (entry.type !== 'code') {
        throw new SetupError(
          `${section}.${name} is given in code, and the config has it with the type ${quote(String(entry.type))}. Rename one.`,
        )
      }
      whole[section] = { ...entries, [name]: entry }
    }
  }
  return whole
}

export async function configOf(options: TurnkeepOptions): Promise<LoadedConfig> {
  const complete = (sections: object): object => withCode(sections, options)
  if (typeof options.config === 'string') return loadConfig(options.config, process.env, complete)
  const result = await checkConfig(withVendorKeys(complete(options.config), process.env))
  if (!result.ok) throw optionsError(result.mistakes, 'config')
  return { config: result.value, file: undefined, folder: resolve(), substituted: [] }
}
