import type { ConfigInput, DefinedTool, OpenSurface, Provider } from '@turnkeep/contracts'

export interface TurnkeepOptions {
  /** The path of a config file, or what one would hold. */
  config: string | ConfigInput
  /** By name. An agent still needs a rule that grants each. */
  tools?: Record<string, DefinedTool>
  /** By name. An agent uses one as `NAME/MODEL`. */
  providers?: Record<string, Provider>
  /** By name. */
  surfaces?: Record<string, OpenSurface>
  /** PostgreSQL, in place of the embedded database. */
  databaseUrl?: string
  /** Where the embedded database is kept. The default is `.turnkeep`. */
  dataDir?: string
  /** The default is `127.0.0.1`. */
  host?: string
  /** The default is 7420, and 0 is any free one. */
  port?: number
  /** A second listener, for webhooks, callbacks, surfaces and `user` tokens alone. */
  publicPort?: number
  /** The default is `host`. */
  publicHost?: string
  /** The default is `all`. */
  role?: 'gateway' | 'runtime' | 'all'
  /** The server's own admin token, of 16 characters or more. The default is a new one at each start. */
  token?: string
  /** The least that is logged. The default is `warn`. */
  logLevel?: 'debug' | 'info' | 'warn' | 'error' | 'silent'
  /** Takes each entry, which otherwise goes to standard error as a line of JSON. */
  onLog?: (entry: { level: string; time: string; msg: string; [field: string]: unknown }) => void
}

/** `createClient` takes it as it is. */
export interface Turnkeep {
  url: string
  token: string
  /** Lets running tools finish, hands turns back and closes all that was opened. It may be called twice. */
  stop(): Promise<void>
}
