/** What each `sslmode` checks of the server's certificate, as in libpq. */
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  type ConnectionOptions,
  createSecureContext,
  rootCertificates,
  type SecureContextOptions,
  type SecureVersion,
} from 'node:tls'
import { messageOf, SetupError } from '@turnkeep/contracts'
import type { Parameters } from './connection-string.ts'
import type { Settings } from './settings.ts'

/** Where Debian, Red Hat, and Alpine and macOS keep the authorities that the system trusts. Node does not read them. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
]

/** The file that a parameter names, or else libpq's usual one if it exists. */
function readFileOf(parameters: Parameters, name: string, usualName: string): string | undefined {
  const usual = process.env.HOME && join(process.env.HOME, '.postgresql', usualName)
  const path = parameters[name] ?? (usual && existsSync(usual) ? usual : undefined)
  try {
    return path && readFileSync(path, 'utf8')
  } catch (error) {
    throw new SetupError(`The database URL’s ${name}, ${path}, cannot be read (${Object(error).code}).`)
  }
}

function systemAuthorities(): string[] {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env
  const files = [SSL_CERT_FILE ?? SYSTEM_BUNDLES.find(existsSync), NODE_EXTRA_CA_CERTS]
  return [
    ...rootCertificates,
    ...files.flatMap((path) => (path && existsSync(path) ? readFileSync(path, 'utf8') : [])),
  ]
}

function authoritiesOf(parameters: Parameters): string | string[] | undefined {
  if (parameters.sslrootcert === 'system') return systemAuthorities()
  const pem =
    parameters.sslmode === 'no-verify' ? undefined : readFileOf(parameters, 'sslrootcert', 'root.crt')
  // Node would take any text, and with an empty one trust its own authorities.
  if (pem !== undefined && !pem.includes('CERTIFICATE-----'))
    throw new SetupError('The database URL’s sslrootcert holds no certificate: it must be a PEM file.')
  return pem
}

/** Reads the files anew at each call, so that a renewed certificate needs no restart. */
export function tlsOptionsOf({ sslMode, parameters }: Settings): ConnectionOptions {
  const ca = authoritiesOf(parameters)
  const cert =
    parameters.sslcertmode === 'disable' ? undefined : readFileOf(parameters, 'sslcert', 'postgresql.crt')
  const context: SecureContextOptions = {
    ca,
    cert,
    key: cert && readFileOf(parameters, 'sslkey', 'postgresql.key'),
    crl: ca && readFileOf(parameters, 'sslcrl', 'root.crl'),
    passphrase: parameters.sslpassword,
    // Node checks these two.
    minVersion: parameters.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: parameters.ssl_max_protocol_version as SecureVersion | undefined,
  }
  // With no authority of its own, `verify-ca` would accept anyone's certificate from a public one.
  const checksName = sslMode === 'verify-full' || (sslMode === 'verify-ca' && ca === undefined)
  try {
    return {
      secureContext: createSecureContext(context),
      rejectUnauthorized: checksName || ca !== undefined,
      ...(!checksName && { checkServerIdentity: () => undefined }),
    }
  } catch (error) {
    throw new SetupError(
      `The database URL’s TLS settings cannot be used (${messageOf(error)}): check sslcert, sslkey and sslpassword.`,
    )
  }
}
