/** What the node must keep from tools: the files that a config is made of, and the variables in them. */
import { join, resolve } from 'node:path'
import { SetupError } from '@turnkeep/contracts'
import type { NodeOptions } from '@turnkeep/gateway'
import { parse } from 'dotenv'
import type { LoadedConfig } from '../config/load.ts'
import { DEFAULT_CONFIG } from '../flags.ts'
import { readTextFile } from '../text-file.ts'

/** A gateway need not have the file. A node that starts the server says so itself if it is missing. */
function variablesIn(file: string): [string, string][] {
  try {
    return Object.entries(parse(readTextFile(file)))
  } catch (error) {
    if (error instanceof SetupError) return []
    throw error
  }
}

export function originOf(loaded: LoadedConfig, dataDir: string): NonNullable<NodeOptions['origin']> {
  const { config, file = DEFAULT_CONFIG, folder, substituted } = loaded
  const envFiles = Object.values(config.mcpServers).flatMap((server) =>
    server && 'envFile' in server && server.envFile ? resolve(folder, server.envFile) : [],
  )
  // Two files may give one name different values.
  const ofServers = envFiles.flatMap((path, place) =>
    variablesIn(path).map(([name, value]) => [`${name} ${place}`, value]),
  )
  return {
    folder,
    privatePaths: [file, dataDir, '.env', join(folder, '.env'), ...envFiles].map((path) => resolve(path)),
    variables: Object.fromEntries([...substituted.map(({ name, value }) => [name, value]), ...ofServers]),
  }
}
