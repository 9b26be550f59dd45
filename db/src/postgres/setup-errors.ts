import { SetupError } from '@turnkeep/contracts'
import pg from 'pg'
import { OutageError } from '../engine.ts'

/** The database's address for people to read: no user, password or options. */
export function describeUrl(url: string): string {
  // The driver takes an empty host, for a Unix socket, which URL does not.
  const readable = url.replace('@/', '@localhost/')
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(readable)) {
    throw new SetupError(
      'The database URL must look like postgres://USER:PASSWORD@HOST:5432/NAME, ' +
        'with special characters in the password percent-encoded.',
    )
  }
  const { host, pathname } = new URL(readable)
  return `${host}${pathname}`
}

/** Turns a failure to start on PostgreSQL into one sentence with its fix. */
export function explainSetupFailure(error: unknown, address: string): unknown {
  const cause = error instanceof OutageError ? error.cause : error
  const errorWithFix = (fix: string): SetupError =>
    new SetupError(
      `Cannot use the database at ${address} (${cause instanceof Error ? cause.message : cause}): ${fix}.`,
    )
  const state = cause instanceof pg.DatabaseError ? (cause.code ?? '') : ''
  if (state.startsWith('28')) return errorWithFix('check the user and password in the database URL')
  if (state === '3D000') return errorWithFix('create it, or correct its name in the database URL')
  if (state === '42501') return errorWithFix('grant this user CREATE on the database, or make it the owner')
  if (error instanceof OutageError)
    return errorWithFix('check that PostgreSQL is running and that the URL is right')
  return error
}
