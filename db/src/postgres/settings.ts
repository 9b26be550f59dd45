/** What a connection string and libpq's variables ask for: which servers, as whom, and how safely. */
import { existsSync } from 'node:fs'
import { userInfo } from 'node:os'
import { quote, SetupError, suggest } from '@turnkeep/contracts'
import { type Parameters, parseConnectionString } from './connection-string.ts'

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const
export type SslMode = (typeof SSL_MODES)[number]

export interface Server {
  /** A name, an address, or the folder of a Unix socket. */
  host: string
  /** The address to connect to, if the host is only the name in the certificate. */
  address: string | undefined
  port: number
}

export interface Settings {
  /** In the order in which they are tried. */
  servers: Server[]
  sslMode: SslMode
  parameters: Parameters
}

const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcrl: 'PGSSLCRL',
  channel_binding: 'PGCHANNELBINDING',
  connect_timeout: 'PGCONNECT_TIMEOUT',
}

const SSL_PARAMETERS =
  'ssl sslmode sslrootcert sslcert sslkey sslpassword sslcrl sslsni sslcompression sslcertmode sslnegotiation ssl_min_protocol_version ssl_max_protocol_version'.split(
    ' ',
  )

/** To ignore one of these would connect to another server, or less safely, than was asked. */
const UNSUPPORTED = {
  service: 'write out the service’s settings',
  passfile: 'name the file in PGPASSFILE',
  require_auth: 'use channel_binding=require or sslmode=verify-full',
  requirepeer: 'leave it out',
  sslcrldir: 'name one file in sslcrl',
}

const DEFAULT_PORT = 5432
/** Where the usual packages put the server's socket. */
const SOCKET_FOLDER = process.platform === 'darwin' ? '/tmp' : '/var/run/postgresql'

export const isSocket = ({ host, address }: Server): boolean => host.startsWith('/') && !address

function checkChoice(parameters: Parameters, name: string, choices: readonly string[]): void {
  const value = parameters[name]
  if (value !== undefined && !choices.includes(value))
    throw new SetupError(`The database URL has ${name}=${quote(value)}: write one of ${choices.join(', ')}.`)
}

/** Other parameters are ignored, since URLs from hosting services carry some for other drivers. */
function checkParameters(parameters: Parameters): void {
  for (const [name, fix] of Object.entries(UNSUPPORTED)) {
    if (name in parameters)
      throw new SetupError(`The database URL has ${name}, which is not supported: ${fix}.`)
  }
  const unknown = Object.keys(parameters).find((name) => /^ssl/i.test(name) && !SSL_PARAMETERS.includes(name))
  if (unknown)
    throw new SetupError(
      `The database URL has the unknown parameter ${quote(unknown)}. ${suggest(unknown, SSL_PARAMETERS)}`,
    )
  checkChoice(parameters, 'gssencmode', ['disable', 'prefer'])
  checkChoice(parameters, 'channel_binding', ['disable', 'prefer', 'require'])
  checkChoice(parameters, 'sslnegotiation', ['postgres', 'direct'])
  checkChoice(parameters, 'target_session_attrs', ['any', 'read-write', 'primary', 'prefer-standby'])
  if (parameters.sslmode !== 'no-verify') checkChoice(parameters, 'sslmode', SSL_MODES)
}

function sslModeOf({ sslmode, ssl, sslrootcert, sslcert, sslnegotiation }: Parameters): SslMode {
  // `no-verify` and `ssl` are the Node driver's own words, which hosting services put in their URLs.
  const mode =
    sslmode === 'no-verify' || ssl === 'no-verify' ? 'require' : SSL_MODES.find((each) => each === sslmode)
  // Anyone can get a certificate from a public authority, so only its name makes it worth checking.
  if (sslrootcert === 'system' && mode !== 'disable') return 'verify-full'
  if (mode) return mode
  if (ssl !== undefined) return ssl === 'true' || ssl === '1' ? 'verify-full' : 'disable'
  // Unlike in psql, whoever names a certificate never gets a connection without TLS.
  return sslrootcert || sslcert || sslnegotiation === 'direct' ? 'require' : 'prefer'
}

function serversOf({ host, hostaddr, port = '' }: Parameters): Server[] {
  const [hosts, addresses, ports] = [
    (host ?? hostaddr ?? '').split(','),
    hostaddr?.split(','),
    port.split(','),
  ]
  if (!/^[\d,]*$/.test(port) || ports.some((each) => Number(each) > 65_535))
    throw new SetupError('The database URL’s port must be a number up to 65535.')
  if (ports.length > 1 && ports.length !== hosts.length)
    throw new SetupError('The database URL must have one port, or one for each host.')
  return hosts.flatMap((name, index) => {
    const server = {
      address: addresses?.[index] || undefined,
      port: Number(ports[index] ?? port) || DEFAULT_PORT,
    }
    if (name) return { ...server, host: name }
    const hasSocket = existsSync(`${SOCKET_FOLDER}/.s.PGSQL.${server.port}`)
    return [...(hasSocket ? [SOCKET_FOLDER] : []), 'localhost'].map((each) => ({ ...server, host: each }))
  })
}

function nameOfProcessUser(): string {
  try {
    return userInfo().username
  } catch {
    throw new SetupError('The database URL must name a user, since this process’s own has no name.')
  }
}

export function readSettings(url: string, env: NodeJS.ProcessEnv = process.env): Settings {
  const defaults = Object.entries(VARIABLES).flatMap(([name, variable]) =>
    env[variable] ? [[name, env[variable]]] : [],
  )
  const parameters: Parameters = { ...Object.fromEntries(defaults), ...parseConnectionString(url) }
  checkParameters(parameters)
  parameters.user ??= nameOfProcessUser()
  return { servers: serversOf(parameters), sslMode: sslModeOf(parameters), parameters }
}

/** The database's address for people to read: no user, password or options. */
export function describeUrl(url: string): string {
  const { servers, parameters } = readSettings(url)
  const hosts = servers.map(({ host, port }) => `${host.includes(':') ? `[${host}]` : host}:${port}`)
  return `${hosts.join()}/${parameters.dbname ?? parameters.user}`
}

export function passwordsIn(url: string): string[] {
  const { password, sslpassword } = readSettings(url).parameters
  return [password, sslpassword].filter((each) => each !== undefined)
}
