import { existsSync, readdirSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { Config, demoConfig, SetupError } from '@turnkeep/contracts'
import { isMap, visit } from 'yaml'
import { DEFAULT_CONFIG, invocation } from '../flags.ts'
import { readTextFile } from '../text-file.ts'
import { checkConfig } from './check.ts'
import { readDotEnv } from './dot-env.ts'
import { configError, findNode, offsetOf, parseSource, type Source } from './source.ts'
import { syntaxFault } from './syntax.ts'
import { type Substitution, substitute } from './variables.ts'
import { configOfVendor, type FoundVendor, findVendor, withVendorKeys } from './vendor-keys.ts'

export interface LoadedConfig {
  config: Config
  /** The path as it was given. Undefined when there is no config file. */
  file: string | undefined
  /**
   * Without a file: the vendor whose API key was found, and whose model the agent uses. With neither, the demo agent
   * runs.
   */
  vendor?: FoundVendor | undefined
  /** The absolute folder that the config's relative paths start from. */
  folder: string
  /** What each `${NAME}` stood for. Any of them may be a secret. */
  substituted: Substitution[]
}

export const DEFAULT_FILES: readonly string[] = [DEFAULT_CONFIG, 'turnkeep.yml']

/**
 * Finds the config in the working folder. A file with almost the right name is an error, or the demo would run
 * instead.
 */
function findDefaultFile(): string | undefined {
  const file = DEFAULT_FILES.find((usual) => existsSync(usual))
  const near = file
    ? undefined
    : readdirSync('.').find((name) => /^turnkeep\.(ya?ml(\.txt)?|json)$/i.test(name))
  if (near)
    throw new SetupError(
      `${near} is not read by itself: rename it ${DEFAULT_CONFIG}, or name it with --config.`,
    )
  return file
}

/** An empty value counts as left out. Digits that a number would not preserve, such as a long id, stay text. */
function normaliseScalars({ document }: Source): void {
  visit(document, {
    Scalar(role, node) {
      const { value, source = '' } = node
      if (typeof value === 'number' && /^\d+$/.test(source) && !Number.isSafeInteger(value))
        node.value = source
      if (role === 'key') return
      if (value === null && source === '') node.value = undefined
      if (typeof value === 'number' && /^0[\dxo]/.test(source)) node.value = source
    },
  })
}

/** Top-level keys that start with `x-` are dropped: they exist only to define YAML anchors. */
function sectionsOf({ document, file }: Source): object {
  try {
    return Object.fromEntries(Object.entries(document.toJS()).filter(([key]) => !key.startsWith('x-')))
  } catch {
    throw new SetupError(`${file}: Its aliases repeat too much, or a "<<" merges what is not a mapping.`)
  }
}

function readSource(file: string): Source {
  const source = parseSource(file, readTextFile(file))
  const fault = syntaxFault(source)
  if (fault) throw configError(source, [fault])
  const { contents } = source.document
  if (isMap(contents)) return source
  if (!contents || contents.range?.[0] === contents.range?.[1]) {
    throw new SetupError(
      `${file} names no agent: add one, or start over with "${invocation()} init --force".`,
    )
  }
  const message = 'A config is made of keys, such as "providers:" and "agents:".'
  throw configError(source, [{ offset: offsetOf(contents), path: [], message }])
}

/**
 * Rejects with a `SetupError` that names the file, line and key of each mistake. `complete` may add to the file's
 * sections before they are checked.
 */
export async function loadConfig(
  named: string | undefined,
  env: NodeJS.ProcessEnv = process.env,
  complete = (sections: object): object => sections,
): Promise<LoadedConfig> {
  const file = named || findDefaultFile()
  const variables = new Map(Object.entries(await readDotEnv(['.', dirname(file ?? '')])))
  for (const [name, value] of Object.entries(env)) if (value !== undefined) variables.set(name, value)
  const byName = Object.fromEntries(variables)
  if (file === undefined) {
    const vendor = findVendor(byName)
    const config = vendor ? await configOfVendor(vendor, byName) : Config.parse(demoConfig)
    return { config, file, vendor, folder: resolve(), substituted: [] }
  }

  const source = readSource(file)
  const folder = dirname(resolve(file))
  const { values, faults, conceal } = substitute(source, variables)
  if (faults.length > 0) throw configError(source, faults)

  normaliseScalars(source)
  const result = await checkConfig(withVendorKeys(complete(sectionsOf(source)), byName))
  if (result.ok) return { config: result.value, file, folder, substituted: values }
  throw configError(
    source,
    result.mistakes.map(({ path, message }) => {
      const { offset, node } = findNode(source, path)
      return { offset, path, message: conceal(node, message) }
    }),
  )
}
