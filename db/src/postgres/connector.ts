/**
 * Finds a way to the database as libpq does: each host in turn, with or without TLS as `sslmode` allows. The driver
 * itself tries only one way. The way that worked is kept, and is tried first the next time.
 */
import pg from 'pg'
import { isSocket, type Server, type Settings, type SslMode } from './settings.ts'
import { tlsOptionsOf } from './tls.ts'

export const CONNECT_TIMEOUT_MS = 5000

/** For each mode: whether the first try has TLS, and whether any second one does. */
const TLS_TRIES: Record<SslMode, boolean[]> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  'verify-ca': [true],
  'verify-full': [true],
}

const IS_WRITABLE = `select where current_setting('transaction_read_only') = 'off'`

export const NO_TLS = /does not support SSL/
export const NO_CHANNEL_BINDING = 'the server did not use channel binding'
export const READ_ONLY = 'the server is read-only'

interface Route {
  server: Server
  hasTls: boolean
}

export interface Connector {
  connectTimeoutMs: number
  /** A client that is not connected yet, for the way that worked last. */
  newClient(options: pg.ClientConfig): pg.Client
  /** A connected client, by any way that works. Rejects with the error that says most. */
  connect(options: pg.ClientConfig): Promise<pg.Client>
  /** Whether `connect` might succeed where a `newClient` failed with this error. */
  hasOtherWay(error: unknown): boolean
}

/** The driver uses channel binding only if the server offers it. This hangs up before it answers any other request. */
function requireChannelBinding({ connection }: pg.Client): void {
  let isBound = false
  function hangUp(): void {
    connection.removeAllListeners('readyForQuery').stream.destroy(new Error(NO_CHANNEL_BINDING))
  }
  connection
    .on('authenticationCleartextPassword', hangUp)
    .on('authenticationMD5Password', hangUp)
    .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!('encrypted' in connection.stream) || !mechanisms.includes('SCRAM-SHA-256-PLUS')) hangUp()
    })
    .on('authenticationSASLFinal', () => {
      isBound = true
    })
    .on('authenticationOk', () => isBound || hangUp())
}

/** Whether the server was reached, and might take the other choice of TLS: pg_hba.conf or the handshake refused. */
function isAboutTls(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.code === '28000' || /\b(SSL|TLS)\b/.test(error.message)
  return error instanceof Error && /SSL|TLS|CERT|SIGNATURE/.test(`${Object(error).code} ${error.message}`)
}

/** A wrong password says more than a host that is down, or than a refusal of one choice of TLS. */
function weightOf(error: unknown): number {
  if (error instanceof pg.DatabaseError) return isAboutTls(error) ? 3 : 5
  if (error instanceof Error && NO_TLS.test(error.message)) return 0
  if (isAboutTls(error)) return 4
  return error instanceof AggregateError || 'syscall' in Object(error) ? 1 : 4
}

export function createConnector(settings: Settings): Connector {
  const { servers, sslMode, parameters } = settings
  const routes = servers.flatMap((server) =>
    (isSocket(server) ? [false] : TLS_TRIES[sslMode]).map((hasTls): Route => ({ server, hasTls })),
  )
  const readTls = () => routes.some(({ hasTls }) => hasTls) && tlsOptionsOf(settings)
  const connectTimeoutMs = Math.max(0, Number(parameters.connect_timeout) * 1000) || CONNECT_TIMEOUT_MS
  let tls = readTls()
  let [known] = routes as [Route]

  function clientFor({ server, hasTls }: Route, options: pg.ClientConfig): pg.Client {
    const config = {
      host: server.address ?? server.host,
      port: server.port,
      user: parameters.user,
      password: parameters.password,
      database: parameters.dbname,
      options: parameters.options,
      application_name: parameters.application_name,
      fallback_application_name: 'turnkeep',
      ssl: hasTls && {
        ...tls,
        ...(server.address && server.address !== server.host && { servername: server.host }),
      },
      sslnegotiation: hasTls ? (parameters.sslnegotiation as 'direct' | undefined) : ('postgres' as const),
      enableChannelBinding: hasTls && ['prefer', 'require'].includes(parameters.channel_binding ?? ''),
      connectionTimeoutMillis: connectTimeoutMs,
      keepAlive: true,
      ...options,
    }
    const client = new pg.Client(config)
    if (parameters.channel_binding === 'require') requireChannelBinding(client)
    // A connection's failure reaches its queries. With no listener it would also end the process.
    return client.on('error', () => {})
  }

  async function open(route: Route, options: pg.ClientConfig): Promise<pg.Client> {
    const client = clientFor(route, options)
    try {
      await client.connect()
      // Of several hosts only the primary will do, whatever `target_session_attrs` says.
      const check = { text: IS_WRITABLE, query_timeout: connectTimeoutMs }
      if (servers.length > 1 && (await client.query(check)).rowCount === 0) throw new Error(READ_ONLY)
      return client
    } catch (error) {
      client.connection.stream.destroy()
      throw error
    }
  }

  return {
    connectTimeoutMs,
    newClient: (options) => clientFor(known, options),
    hasOtherWay: (error) => servers.length > 1 || isAboutTls(error),
    async connect(options) {
      tls = readTls()
      const errors: unknown[] = []
      const failed = new Set<Server>()
      for (const route of new Set([known, ...routes])) {
        if (failed.has(route.server)) continue
        try {
          const client = await open(route, options)
          known = route
          return client
        } catch (error) {
          errors.push(error)
          if (!isAboutTls(error)) failed.add(route.server)
        }
      }
      throw errors.reduce((best, error) => (weightOf(error) > weightOf(best) ? error : best))
    },
  }
}
