import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { examineDatabase } from '@turnkeep/gateway'
import { type Finding, failureFinding, makeFinding } from './finding.ts'

export async function checkPostgres(url: string): Promise<Finding> {
  try {
    const { description, schema, unsafeSettings } = await examineDatabase(url)
    const about = { check: 'database', subject: description } as const
    if (schema.stored > schema.own)
      return makeFinding(about, 'fail', 'Its schema is newer than this Turnkeep.', 'Upgrade Turnkeep.')
    if (unsafeSettings.length > 0) {
      const detail = 'A crash of its machine can lose messages that were accepted.'
      return makeFinding(about, 'warn', detail, `Turn on ${unsafeSettings.join(' and ')} in PostgreSQL.`)
    }
    return makeFinding(
      about,
      'ok',
      schema.stored < schema.own ? 'The next node to start will migrate it.' : null,
    )
  } catch (error) {
    return failureFinding(
      { check: 'database', subject: 'PostgreSQL' },
      error,
      'Mend that, or correct --database-url.',
    )
  }
}

/** It does not open the database, which would lock out a server that is just starting. */
export function checkDataFolder(dataDir: string): Finding {
  const about = { check: 'database', subject: dataDir } as const
  let nearest = resolve(dataDir)
  while (!existsSync(nearest)) nearest = dirname(nearest)
  try {
    accessSync(nearest, constants.W_OK)
    if (statSync(nearest).isDirectory())
      return makeFinding(about, 'ok', 'The embedded database’s folder can be written to.')
  } catch {
    // Falls through to the failure below.
  }
  return makeFinding(
    about,
    'fail',
    `${nearest} is no folder that this user can write to.`,
    'Choose another with --data-dir.',
  )
}
