/** A node inside someone else's process. It never exits that process, and leaves its signals alone. */
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { check, SetupError } from '@turnkeep/contracts'
import { type Connectors, newSecret, startNode } from '@turnkeep/gateway'
import { useProxy } from '@turnkeep/gateway/network'
import { type Logger, pino } from 'pino'
import { z } from 'zod'
import { readDotEnv } from '../config/dot-env.ts'
import { DEFAULT_DATA_DIR, DEFAULT_HOST, DEFAULT_PORT } from '../flags.ts'
import { reachableUrl } from '../serve/address.ts'
import { connectors } from '../serve/connectors.ts'
import { originOf } from '../serve/origin.ts'
import { findSecretKeys } from '../serve/secret-keys.ts'
import { version } from '../version.ts'
import { configOf, optionsError } from './config.ts'
import type { Turnkeep, TurnkeepOptions } from './options.ts'

const Named = z.record(z.string(), z.unknown()).optional()

/** JavaScript has no types to catch a misspelt `databaseUrl`, which would put the data somewhere else. */
const Options = z.strictObject({
  config: z.union([z.string().min(1), z.looseObject({})], 'This must be a file’s path or a config'),
  tools: Named,
  providers: Named,
  surfaces: z.record(z.string(), z.function({ input: [z.unknown()] })).optional(),
  databaseUrl: z.string().min(1).optional(),
  databasePoolSize: z.int().min(1).optional(),
  dataDir: z.string().min(1).default(DEFAULT_DATA_DIR),
  host: z.string().min(1).default(DEFAULT_HOST),
  port: z.int().min(0).max(65_535).default(DEFAULT_PORT),
  publicPort: z.int().min(1).max(65_535).optional(),
  publicHost: z.string().min(1).optional(),
  role: z.enum(['gateway', 'runtime', 'all']).default('all'),
  token: z
    .string()
    .trim()
    .regex(/^[\x20-\x7e]{16,}$/, 'This must be 16 or more ASCII characters')
    .default(newSecret),
  secretKey: z.string().trim().min(32).optional(),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('warn'),
  onLog: z.function().optional(),
})

function createLogger(level: string, onLog: TurnkeepOptions['onLog']): Logger {
  function write(line: string): void {
    try {
      if (onLog) onLog(JSON.parse(line))
      else process.stderr.write(line)
    } catch {
      // A failing `onLog` must neither break the code that logged nor lose the entry.
      process.stderr.write(line)
    }
  }
  const formatters = { level: (label: string) => ({ level: label }) }
  return pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, { write })
}

function connectorOf(surfaces: TurnkeepOptions['surfaces'] = {}): Connectors['code'] {
  return async (context) => {
    const open = Object.hasOwn(surfaces, context.name) && surfaces[context.name]
    if (!open) throw new SetupError('Its type is "code", so give it to startTurnkeep under "surfaces".')
    const surface = await open({ ...context, options: context.options.options })
    if (typeof surface?.send === 'function' && typeof surface.find === 'function') return surface
    throw new SetupError('Its function must return an object with the methods "send" and "find".')
  }
}

export async function start(options: TurnkeepOptions): Promise<Turnkeep> {
  const checked = check(Options, options)
  if (!checked.ok) throw optionsError(checked.mistakes)
  const {
    databaseUrl,
    databasePoolSize,
    dataDir,
    host,
    port,
    publicPort,
    publicHost = host,
    role,
    token,
    secretKey,
    logLevel,
  } = checked.value
  const { tools, providers, surfaces, onLog } = options
  const loaded = await configOf(options)
  const dotEnv = await readDotEnv(loaded.file === undefined ? [] : ['.', loaded.folder])
  const env = { ...dotEnv, ...process.env, ...(secretKey && { TURNKEEP_SECRET_KEY: secretKey }) }
  const secretKeys = findSecretKeys(env, dataDir, { makesOne: !databaseUrl })
  const stopUsingProxy = await useProxy(env)
  const node = await startNode({
    config: loaded.config,
    origin: { ...originOf(loaded, dataDir), code: { tools, providers } },
    connectors: { ...connectors, code: connectorOf(surfaces) },
    database: databaseUrl ? { url: databaseUrl, poolSize: databasePoolSize } : { dataDir: resolve(dataDir) },
    role,
    host,
    port,
    public: publicPort === undefined ? undefined : { host: publicHost, port: publicPort },
    token,
    secretKeys,
    version,
    logger: createLogger(logLevel, onLog),
    // In the package, the console's folder is next to the bundle that contains this code.
    consoleFolder: fileURLToPath(new URL('console', import.meta.url)),
  }).catch((error: unknown) => {
    stopUsingProxy()
    throw error
  })
  return { url: reachableUrl(node.url), token, stop: () => node.stop().finally(stopUsingProxy) }
}
