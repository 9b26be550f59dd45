import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import { SetupError } from '@turnkeep/contracts'
import { type NodeRole, newSecret, startNode } from '@turnkeep/gateway'
import { destination, type Logger, pino } from 'pino'
import { type LoadedConfig, loadConfig } from '../config/load.ts'
import { describeVendor } from '../config/vendor-keys.ts'
import { DEFAULT_DATA_DIR, invocation } from '../flags.ts'
import { version } from '../version.ts'
import { publishAddress, reachableUrl } from './address.ts'
import { connectors } from './connectors.ts'
import { onLauncherGone } from './launcher.ts'
import { ensureFile, tokenFile } from './local-server.ts'
import { originOf } from './origin.ts'
import { watchConfig } from './reloading.ts'
import { findSecretKeys } from './secret-keys.ts'

export interface ServeFlags {
  config?: string
  dataDir: string
  databaseUrl?: string
  databasePoolSize?: number
  dropUnreadableSecrets?: boolean
  host: string
  port: number
  publicHost?: string
  publicPort?: number
  role: NodeRole
  logLevel: string
}

const MIN_TOKEN_CHARS = 16
/** Added to the grace period for running tools. After it the node exits, and other nodes recover its turns. */
const STOP_DEADLINE_MS = 8000
const MAX_UNWRITTEN_LOG_BYTES = 16_777_216

/** On a machine with much memory, V8 lets the heap grow to four times what is in use before it collects. */
function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=100')
}

/** The log may be on a disk that is full. Its lines then wait in memory, up to a limit, and the node goes on. */
function standardOutput(): ReturnType<typeof destination> {
  const output = destination({ dest: process.stdout.fd, maxLength: MAX_UNWRITTEN_LOG_BYTES })
  return output.on('error', () => {
    // The flush at the process's exit would try again for ever.
    output.flushSync = () => {}
  })
}

async function createLogger(level: string): Promise<Logger> {
  if (!process.stdout.isTTY)
    return pino({ level, timestamp: pino.stdTimeFunctions.isoTime }, standardOutput())
  const { default: pretty } = await import('pino-pretty')
  return pino(
    { level },
    pretty({
      colorize: process.stdout.hasColors(),
      ignore: 'pid,hostname',
      singleLine: true,
      sync: true,
      translateTime: 'SYS:HH:MM:ss',
    }),
  )
}

function serverToken({ dataDir, role }: ServeFlags): string {
  const given = process.env.TURNKEEP_TOKEN?.trim()
  if (given && (given.length < MIN_TOKEN_CHARS || !/^[\x20-\x7e]+$/.test(given))) {
    throw new SetupError(
      `TURNKEEP_TOKEN must be ${MIN_TOKEN_CHARS} or more ASCII characters: lengthen it, or unset it to have one made.`,
    )
  }
  if (given) return given
  try {
    return role === 'runtime' ? newSecret() : ensureFile(tokenFile(dataDir), newSecret())
  } catch (error) {
    const reason = error instanceof Error ? error.message : error
    throw new SetupError(
      `Cannot write to the data folder ${dataDir} (${reason}): choose another with --data-dir.`,
    )
  }
}

/** The start-up message for a person. It goes to standard error, so that standard output has only logs. */
function welcome(
  url: string,
  link: string | undefined,
  flags: ServeFlags,
  { file, vendor }: LoadedConfig,
): string {
  const turnkeep = invocation()
  const here = flags.dataDir === DEFAULT_DATA_DIR ? '' : ` --data-dir ${flags.dataDir}`
  const unconfigured = vendor
    ? `helper, on ${describeVendor(vendor)}`
    : `a scripted demo; for a real model run "${turnkeep} init"`
  const rows = [
    ['Console', link ? url + link : url],
    ['', `${link ? 'signs one browser in; for another link' : 'to sign in'}: ${turnkeep} console${here}`],
    ['Chat', `${turnkeep} chat${here}`],
    ['Token', process.env.TURNKEEP_TOKEN?.trim() ? 'as in TURNKEEP_TOKEN' : `in ${tokenFile(flags.dataDir)}`],
    ['Agents', file ?? unconfigured],
  ]
  return `\nTurnkeep ${version} is ready at ${url}\n\n${rows.map(([name, text]) => `  ${name?.padEnd(9)}${text}\n`).join('')}`
}

export async function serve(flags: ServeFlags): Promise<void> {
  keepHeapSmall()
  const { host, port, role, dataDir, databaseUrl, publicHost, publicPort } = flags
  if (publicHost !== undefined && publicPort === undefined)
    throw new SetupError('--public-host needs --public-port.')
  const loaded = await loadConfig(flags.config)
  const { config } = loaded
  const logger = await createLogger(flags.logLevel)
  const database = databaseUrl
    ? { url: databaseUrl, poolSize: flags.databasePoolSize }
    : { dataDir: resolve(dataDir) }
  const starting = startNode({
    config,
    origin: originOf(loaded, dataDir),
    connectors,
    database,
    role,
    host,
    port,
    public: publicPort === undefined ? undefined : { host: publicHost ?? host, port: publicPort },
    token: serverToken(flags),
    secretKeys: findSecretKeys(process.env, dataDir, { makesOne: !databaseUrl }),
    dropUnreadableSecrets: flags.dropUnreadableSecrets,
    version,
    logger,
    // In the package, the console's folder is next to the bundle that contains this code.
    consoleFolder: fileURLToPath(new URL('console', import.meta.url)),
  })
  const currentConfig = watchConfig(starting, loaded, dataDir, logger)
  const node = await starting

  // A terminal and npm may both pass on the one Ctrl-C, so a second signal changes nothing.
  let stopping = false
  let withdrawAddress = (): void => {}
  async function stop(signal: string): Promise<void> {
    if (stopping) return
    stopping = true
    withdrawAddress()
    logger.info({ signal }, 'Stopping')
    setTimeout(() => {
      logger.error('Could not stop in time; the turns that are left will be recovered')
      process.exit(1)
    }, currentConfig().config.runtime.shutdownGrace + STOP_DEADLINE_MS)
    await node.stop()
    logger.info('Stopped')
    process.exit(0)
  }
  process.on('SIGTERM', stop).on('SIGINT', stop)
  onLauncherGone(() => void stop('npm has gone'))

  const localUrl = reachableUrl(node.url)
  try {
    if (role !== 'runtime') withdrawAddress = publishAddress(dataDir, localUrl)
  } catch {
    logger.debug('The data folder is not writable, so commands need TURNKEEP_URL')
  }
  const link = role === 'runtime' ? undefined : await node.signInLink().catch(() => undefined)
  logger.info({ url: node.url, publicUrl: node.publicUrl, role, database: node.database }, 'Ready')
  if (role !== 'runtime') console.error(welcome(localUrl, link, flags, loaded))
}
