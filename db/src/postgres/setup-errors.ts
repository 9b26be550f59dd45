/** Turns a failure to start on PostgreSQL into one sentence with its cause and its fix. */
import { isUnknownAuthority, messageOf, SetupError } from '@turnkeep/contracts'
import pg from 'pg'
import { OutageError } from '../engine.ts'
import { NO_CHANNEL_BINDING, NO_TLS, READ_ONLY } from './connector.ts'

/** PostgreSQL's SQLSTATE, and the words of PgBouncer and Supavisor. */
const TOO_MANY = /^53300 |no more connections allowed|max client(s| connections) reached/i

const textOf = (error: unknown): string => `${Object(error).code ?? ''} ${messageOf(error)}`

export const isTooManyConnections = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && TOO_MANY.test(textOf(error))

const NEEDS = 'A node needs two connections to start, and then --database-pool-size and one more'

/** Each pattern is tried on the error's code and message, with a space between. The first that fits decides. */
const FIXES: [{ test(text: string): boolean }, string][] = [
  [TOO_MANY, `close other connections, or raise the limit of the server or its pooler. ${NEEDS}`],
  [
    /Query read timeout|query_wait_timeout/,
    `it took the connection and gave no answer, as a pooler does that has none free: raise its pool size. ${NEEDS}`,
  ],
  [NO_TLS, 'turn on ssl in PostgreSQL, or set sslmode=prefer to go without'],
  [
    { test: (text) => isUnknownAuthority(text.split(' ', 1)[0] ?? '') },
    'its certificate is from an authority that is not trusted here, so add sslrootcert=FILE with the authority’s PEM file',
  ],
  [/^ERR_TLS_CERT_ALTNAME_INVALID/, 'use a host name that its certificate has, or set sslmode=verify-ca'],
  [
    /^CERT_(HAS_EXPIRED|NOT_YET_VALID|REVOKED)/,
    'renew the server’s certificate, or check this machine’s clock',
  ],
  [
    new RegExp(NO_CHANNEL_BINDING),
    'channel_binding=require needs TLS and a SCRAM password. Give it both, or set channel_binding=prefer',
  ],
  [
    /client certificate|certificate (required|authentication)|alert unknown ca/i,
    'give sslcert and sslkey a certificate that the server accepts for this user',
  ],
  [
    /pg_hba.*(no encryption|SSL off)|(SSL|TLS|secure) (connection )?(is )?required|connection is insecure/i,
    'the server takes this user only over TLS, so set sslmode=require, or else it does not take this machine, so add it to pg_hba.conf',
  ],
  [
    /pg_hba/,
    'allow this machine, user and database in pg_hba.conf, or in the hosting service’s list of addresses',
  ],
  [
    /Peer authentication|Ident authentication/,
    'run Turnkeep as that user, or connect to a host with a password',
  ],
  [
    /client password must be/,
    'the server wants a password, so add one to the database URL or set PGPASSWORD',
  ],
  [/^28|authentication failed/i, 'check the user and password in the database URL'],
  [/^3D000|no such database/, 'create it, or correct its name in the database URL'],
  [/^42501/, 'grant this user CREATE on the database, or make it the owner'],
  [new RegExp(`^25006|${READ_ONLY}`), 'connect to the primary, since Turnkeep writes'],
  [/^(ENOTFOUND|EAI_AGAIN)/, 'check the host’s name, and that this machine can resolve it'],
  [
    /^(ENOENT|EACCES)/,
    'check that PostgreSQL is running, and that this user can reach a socket in that folder',
  ],
  [/^ENETUNREACH/, 'this machine has no route to that address. If it is IPv6, use the service’s IPv4 host'],
  [
    /timeout expired|connection timeout|^ETIMEDOUT/,
    'check the host and port, and that a firewall lets this machine through',
  ],
]

export function explainSetupFailure(error: unknown, address: string): unknown {
  const cause = error instanceof OutageError ? error.cause : error
  if (cause instanceof SetupError) return cause
  if (!(error instanceof OutageError || error instanceof pg.DatabaseError)) return error
  const fix =
    FIXES.find(([pattern]) => pattern.test(textOf(cause)))?.[1] ??
    (error instanceof OutageError && 'check that PostgreSQL is running and that the URL is right')
  return fix
    ? new SetupError(`Cannot use the database at ${address} (${messageOf(cause).trim()}): ${fix}.`)
    : error
}
