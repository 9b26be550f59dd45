/** Lists what the node must hide from tools: the files that a config is made of, and the variables in them. */
import { join, resolve } from 'node:path'
import { type Config, SetupError } from '@turnkeep/contracts'
import type { NodeOptions } from '@turnkeep/gateway'
import { parse } from 'dotenv'
import type { LoadedConfig } from '../config/load.ts'
import { DEFAULT_CONFIG } from '../flags.ts'
import { readTextFile } from '../text-file.ts'

/** A missing file is no error here, as a gateway need not have it. A node that starts the MCP server reports it. */
function variablesIn(file: string): [string, string][] {
  try {
    return Object.entries(parse(readTextFile(file)))
  } catch (error) {
    if (error instanceof SetupError) return []
    throw error
  }
}

/** Narrower than the rule for a config's own variables, which would also take `GIT_AUTHOR_NAME` for a secret. */
const SECRET_VARIABLE = /(key|token|secret|password|_pass|credentials)$/i

/** The operator's own tools and surfaces run in this process, so they can use secrets that the config never names. */
function secretsOfEnvironment({ tools, surfaces }: Config): [string, string][] {
  const entries = [...Object.values(tools), ...Object.values(surfaces)]
  if (!entries.some(({ type }) => type === 'module' || type === 'code')) return []
  return Object.entries(process.env).flatMap(([name, value = '']): [string, string][] => {
    const hasPassword = URL.canParse(value) && new URL(value).password !== ''
    return hasPassword || SECRET_VARIABLE.test(name) ? [[`${name} of the process`, value]] : []
  })
}

export function originOf(loaded: LoadedConfig, dataDir: string): NonNullable<NodeOptions['origin']> {
  const { config, file = DEFAULT_CONFIG, folder, substituted } = loaded
  const envFiles = Object.values(config.mcpServers).flatMap((server) =>
    server && 'envFile' in server && server.envFile ? resolve(folder, server.envFile) : [],
  )
  // Two files may give one name different values, so each key includes the file's position.
  const serverVariables = envFiles.flatMap((path, position) =>
    variablesIn(path).map(([name, value]) => [`${name} ${position}`, value]),
  )
  return {
    folder,
    privatePaths: [file, dataDir, '.env', join(folder, '.env'), ...envFiles].map((path) => resolve(path)),
    variables: Object.fromEntries([
      ...substituted.map(({ name, value }) => [name, value]),
      ...serverVariables,
      ...secretsOfEnvironment(config),
    ]),
  }
}
