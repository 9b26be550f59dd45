import type { ConfigInput, DefinedTool, OpenSurface, Provider } from '@turnkeep/contracts'

export interface TurnkeepOptions {
  /** The path of a config file, or the config as an object. */
  config: string | ConfigInput
  /** Tools by name. An agent still needs a rule that grants each. */
  tools?: Record<string, DefinedTool>
  /** Model providers by name. An agent uses one as `NAME/MODEL`. */
  providers?: Record<string, Provider>
  /** Surfaces by name. */
  surfaces?: Record<string, OpenSurface>
  /** PostgreSQL, in place of the embedded database. */
  databaseUrl?: string
  /** The most connections to PostgreSQL for queries. The default is 10. */
  databasePoolSize?: number
  /** Where the embedded database is kept. The default is `.turnkeep`. */
  dataDir?: string
  /** The default is `127.0.0.1`. */
  host?: string
  /** The default is 7420. With 0, any free port is used. */
  port?: number
  /** A second port that serves only webhooks, callbacks, surfaces and `user` tokens. */
  publicPort?: number
  /** The default is `host`. */
  publicHost?: string
  /** The default is `all`. */
  role?: 'gateway' | 'runtime' | 'all'
  /** The server's own admin token, of 16 characters or more. The default is a new one at each start. */
  token?: string
  /** Encrypts stored credentials. The default is `TURNKEEP_SECRET_KEY`, or else the embedded database's own. */
  secretKey?: string
  /** The lowest level that is logged. The default is `warn`. */
  logLevel?: 'debug' | 'info' | 'warn' | 'error' | 'silent'
  /** Receives each log entry. Without it, entries go to standard error as lines of JSON. */
  onLog?: (entry: { level: string; time: string; msg: string; [field: string]: unknown }) => void
}

/** A running node. It can be passed to `createClient` as it is. */
export interface Turnkeep {
  url: string
  token: string
  /** Lets running tools finish, hands turns back and closes all that was opened. It may be called twice. */
  stop(): Promise<void>
}
